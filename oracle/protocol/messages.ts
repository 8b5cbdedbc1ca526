// The signed messages that the oracle takes today. Rules that need knowledge of a game are in games/.
import type { Address, Hex } from "viem";
import * as z from "zod";
import * as v1 from "./v1/messages.ts";

export const LIMITS = { bodyBytes: 256 * 1024, ...v1.LIMITS } as const;

/**
 * The oracle takes all that version 1 can hold. To take less, refine a schema here: stored messages and receipts are
 * not read with these. To take more, add a version beside v1/, since a message must fit the form that it is stored in.
 */
export const messageSchemas = { ...v1.messageSchemas };
export const seatSchema = v1.seatSchema;

export type MessageType = keyof typeof messageSchemas;
export type Messages = { [Type in MessageType]: z.output<(typeof messageSchemas)[Type]> };
export type Result = Messages["Result"];
export type Ballot = Result["ballots"][number];

/** A message together with its type. */
export type Typed<Type extends MessageType = MessageType> = { [T in Type]: { type: T; message: Messages[T] } }[Type];

/** A message whose signature has been checked. `digest` is its EIP-712 hash. */
export type Signed<Type extends MessageType = MessageType> = Typed<Type> & {
  digest: Hex;
  signature: Hex;
  signer: Address;
};

/** Who signs each message, and where it is posted under /v1/games. */
export const ROUTES = {
  Open: { role: "referee", path: "" },
  Release: { role: "referee", path: "/:id/release" },
  Roster: { role: "referee", path: "/:id/roster" },
  Result: { role: "referee", path: "/:id/result" },
  Cancel: { role: "referee", path: "/:id/cancel" },
  Settlement: { role: "approver", path: "/:id/approval" },
  Void: { role: "approver", path: "/:id/approval" },
  Rejection: { role: "approver", path: "/:id/rejection" },
} as const satisfies Record<MessageType, object>;

/** A message as JSON carries it. */
export function encodeMessage({ type, message }: Typed): Record<string, unknown> {
  return z.encode(messageSchemas[type] as z.ZodObject, message);
}
