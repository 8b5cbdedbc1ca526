// What one wallet has put into one game, and what it has had out of it.
import { isCalledOff } from "../protocol/documents.ts";
import type { ChainGame, Deposit, Payout } from "./ledger.ts";
import { chainStatusAt } from "./status.ts";

export interface Takings {
  /** A wallet that was refunded and came back has paid more than once. */
  paid: bigint;
  won: bigint;
  refunded: bigint;
  /** The part of `won` and `refunded` that the token refused, and that waits to be claimed. */
  credit: bigint;
  /** What the contract's `refund` would give back now. */
  refundable: bigint;
}

export type Stake = Pick<Deposit, "gameId" | "wallet" | "amount" | "status">;

const total = (payouts: Payout[]): bigint => payouts.reduce((sum, { amount }) => sum + amount, 0n);

/** `deposit` is the wallet's latest in the game, and `payouts` are all that it had from it. `now` is the chain's time. */
export function takingsOf(game: ChainGame, deposit: Stake, payouts: Payout[], now: number): Takings {
  const refunded = total(payouts.filter(({ kind }) => kind === "refund"));
  const isRefundable =
    deposit.status === "held" || (deposit.status === "seated" && isCalledOff(chainStatusAt(game, now)));
  return {
    paid: refunded + (deposit.status === "refunded" ? 0n : deposit.amount),
    won: total(payouts.filter(({ kind }) => kind === "prize")),
    refunded,
    credit: total(payouts.filter(({ kind, delivered }) => kind !== "fee" && !delivered)),
    refundable: isRefundable ? deposit.amount : 0n,
  };
}
