// A referee's promise of a secret, such as the seed of its own seats' moves. It is given before the game is opened.
import type * as z from "zod";
import { bytes32, object, signature, uint256 } from "./fields.ts";

export const commitmentSchema = object({
  gameId: uint256,
  hash: bytes32.describe("The hash of a secret that the transcript will reveal. The game's rules say how it is made."),
});
export type Commitment = z.output<typeof commitmentSchema>;

export const signedCommitmentSchema = commitmentSchema.extend({ signature });
export type SignedCommitment = z.output<typeof signedCommitmentSchema>;
