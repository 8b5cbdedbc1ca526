import type { Address, Hex } from "viem";
import type { Result, Typed } from "../protocol/messages.ts";
import { isStaked, seatsNamed } from "../protocol/seats.ts";

export interface Division {
  outcome: "settle" | "void";
  /** In ascending address order, as the contract takes its winners. */
  payouts: { name: string; wallet: Address; amount: bigint }[];
  prize: bigint;
  fee: bigint;
}

/** The contract's `_split`: a tenth, rounded down, is the fee. */
export function splitPot(pot: bigint): { prize: bigint; fee: bigint } {
  const fee = pot / 10n;
  return { prize: pot - fee, fee };
}

/** The contract's `_share`: equal shares, and what is left over goes to the first winners, one unit each. */
export function shareOf(prize: bigint, winners: number, index: number): bigint {
  return prize / BigInt(winners) + (BigInt(index) < prize % BigInt(winners) ? 1n : 0n);
}

/** Who is paid what. A house bot is never paid: where only bots won, every staked seat shares the prize. */
export function derivePayout({ seats, winners }: Pick<Result, "seats" | "winners">, buyIn: bigint): Division {
  if (winners.length === 0) return { outcome: "void", payouts: [], prize: 0n, fee: 0n };

  const staked = seats.filter(isStaked);
  const stakedWinners = seatsNamed(staked, winners);
  const paid = stakedWinners.length > 0 ? stakedWinners : staked;
  const { prize, fee } = splitPot(buyIn * BigInt(staked.length));
  const payouts = paid
    .toSorted((a, b) => (BigInt(a.wallet) < BigInt(b.wallet) ? -1 : 1))
    .map(({ name, wallet }, i) => ({ name, wallet, amount: shareOf(prize, paid.length, i) }));
  return { outcome: "settle", payouts, prize, fee };
}

/** The message that approves a payout. */
export function approvalOf(
  gameId: bigint,
  resultHash: Hex,
  { outcome, payouts, prize, fee }: Division,
): Typed<"Settlement" | "Void"> {
  return outcome === "void"
    ? { type: "Void", message: { gameId, resultHash } }
    : { type: "Settlement", message: { gameId, winners: payouts.map(({ wallet }) => wallet), prize, fee, resultHash } };
}
