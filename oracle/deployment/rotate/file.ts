// A rotation replaces the escrow's keys. The new keys prove themselves, and both current keys sign, each on its own
// machine. A file carries the rotation between them. It holds no secret, and whoever reads it believes only the chain.
import * as z from "zod";
import { address, object, signature, uint32, uint256 } from "../../protocol/fields.ts";

export const KEY_ROLES = ["operator", "approver"] as const;
export type KeyRole = (typeof KEY_ROLES)[number];

export const rotationSchema = object({
  version: z.literal(1, "must be 1 (a number), the only version that this release knows"),
  chainId: uint32,
  escrow: address,
  /** The signed `Rotation`, which names the new keys. Its deadline fits a date, so that a signer can read it. */
  message: object({ operator: address, approver: address, nonce: uint256, deadline: uint32 }),
  /** By the current keys. */
  signatures: object({ operator: signature.nullish(), approver: signature.nullish() }),
  /** By the new keys, each over its `KeyProof`. */
  proofs: object({ operator: signature.nullish(), approver: signature.nullish() }).nullish(),
});

export type Rotation = z.output<typeof rotationSchema>;
