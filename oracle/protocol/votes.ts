// What players sign so that a referee cannot make their ballots up.
import type { Address } from "viem";
import * as z from "zod";
import { address, object, signature, text, uint256, uint32 } from "./fields.ts";
import { LIMITS } from "./messages.ts";

/** `number` rises with each ballot that the player sends, so that an earlier one cannot pass for the last. */
export const voteSchema = object({
  gameId: uint256,
  round: text(1, LIMITS.name),
  choice: text(1, LIMITS.name),
  number: uint32,
});
export type Vote = z.output<typeof voteSchema>;

/** A wallet's word that `key` may sign its ballots in one game. The key can do nothing else. */
export type GameKey = { gameId: bigint; key: Address };

/** A referee's word that it has a signed ballot of `wallet` on file. */
export const voteReceiptSchema = voteSchema.extend({ wallet: address, signature });
export type VoteReceipt = z.input<typeof voteReceiptSchema>;
