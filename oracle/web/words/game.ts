// How a game stands, for anyone who looks. Every page takes its words and sums from here, so none contradicts another.
import { type Game, type GameStatus, isCalledOff } from "../../protocol/documents.ts";
import type { Result } from "../../protocol/messages.ts";
import { isStaked, seatsNamed } from "../../protocol/seats.ts";

/** Whether only house bots won. What the players are then paid is a share of their own stakes, and no prize. */
export const isBotsWin = ({ seats, winners }: Pick<Result, "seats" | "winners">): boolean =>
  winners.length > 0 && !seatsNamed(seats, winners).some(isStaked);

export const BOTS_WIN = "Only house bots won, and they are never paid. So the players share 90% of the pot equally.";

/** Whether the game takes deposits, and its referee does not say that the table is full. */
export function isJoinable({ status, announcement }: Game): boolean {
  const isFull = announcement?.seatsFree === 0 && announcement.seatsTaken > 0;
  return status === "open" && !isFull;
}

export const heldDeposits = ({ deposits }: Game): Game["deposits"] =>
  deposits.filter(({ status }) => status === "held");

const total = (items: { amount: bigint }[]): bigint => items.reduce((sum, { amount }) => sum + amount, 0n);

/** What the escrow has been unable to send, and keeps as credits. */
export const unpaidOf = ({ payouts }: Game): bigint => total(payouts.filter(({ delivered }) => !delivered));

/** The sums that sum a game up. Each equals the rows that the page lists for it. */
export function sumsOf(game: Game): [label: string, amount: bigint][] {
  const { status, pot, deposits, payouts } = game;
  if (!isCalledOff(status)) return [pot > 0n ? ["Pot", pot] : ["Deposited", total(heldDeposits(game))]];

  const refunded = total(payouts.filter(({ delivered }) => delivered));
  const owed = total(deposits.filter((deposit) => deposit.status !== "refunded")) + unpaidOf(game);
  const sums: [string, bigint][] = [["Refunded", refunded]];
  return owed > 0n ? [...sums, ["Still to refund", owed]] : sums;
}

const MEANINGS: Record<GameStatus, string> = {
  opening: "The game is being opened.",
  open: "The game takes deposits. The referee decides who is seated, and everyone else is refunded.",
  locking: "The table is being locked.",
  locked: "The table is locked, and the game is being played.",
  awaiting_approval: "The referee has sent a result. Nothing is paid until a person approves it.",
  rejected: "The approver has rejected the referee's result. Nothing is paid, and the referee can send another.",
  settling: "The result is approved, and the payout is on its way.",
  settled: "The pot has been paid out.",
  cancelling: "The game is being cancelled. Every deposit will go back in full.",
  cancelled: "The game was cancelled. Every deposit goes back in full.",
  expired: "The game was not settled in time. Every deposit goes back in full.",
};

export function meaningOf(game: Game): string {
  const isPotUnpaid = game.payouts.some(({ kind, delivered }) => kind !== "refund" && !delivered);
  return isPotUnpaid
    ? "The game is settled, but USDC refused a payment. That money waits in the escrow until it is claimed."
    : MEANINGS[game.status];
}
