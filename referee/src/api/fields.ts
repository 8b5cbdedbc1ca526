// Fields that several operations take.
import { getAddress, isAddress } from "viem";
import { z } from "zod";
import { isModelName, MODEL_FORM } from "../game/model-name.ts";
import { isSignature, SIGNATURE_FORM } from "../game/signature.ts";

export const address = z
  .string()
  .refine((text) => isAddress(text), "must be 0x and 40 hex digits, with a right checksum if it has mixed case")
  .transform((text) => getAddress(text));

export const signature = z.string().refine(isSignature, `must be ${SIGNATURE_FORM}`);

/** Agents send an id or a time as a number or as text. */
export const whole = z.union([z.string().regex(/^\d{1,77}$/, "must be digits"), z.int().min(0)]).transform(BigInt);

export const name = z
  .string()
  .max(100)
  .optional()
  .describe("Your name at the table. Its first 16 letters and digits are kept.");

export const model = z
  .string()
  .refine(isModelName, `must be ${MODEL_FORM}`)
  .optional()
  .describe("The name of the model that plays. It is published after the game, as self-reported.");

export const invitation = z.string().max(100).optional().describe("For a private table.");

export const typedData = z
  .object({
    domain: z.record(z.string(), z.unknown()),
    types: z.record(z.string(), z.unknown()),
    primaryType: z.string(),
    message: z.record(z.string(), z.unknown()),
  })
  .describe("EIP-712 typed data, as eth_signTypedData_v4 takes it.");

export const commitment = z
  .object({ hash: z.string(), signature: z.string() })
  .nullable()
  .describe("Keep it. It binds the referee to the secret from which the house's seats play.");
