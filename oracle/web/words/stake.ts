// The one sentence that tells a player what has become of their money.
import type { Address, Hex } from "viem";
import { formatUsdc } from "../../protocol/amounts.ts";
import type { Game } from "../../protocol/documents.ts";
import { LIMITS } from "../../protocol/messages.ts";
import type { Hearsay } from "../games/hearsay.ts";
import type { Payment, Position } from "../games/position.ts";
import { isBotsWin } from "./game.ts";
import { dateOf } from "./time.ts";

export interface StakeWords {
  tone: "plain" | "good" | "warn";
  sentence: string;
  /** What follows from it. */
  next?: string | undefined;
  /** Why it has happened, where the sentence does not say. */
  why?: string | undefined;
  /** The transaction that the sentence calls "this transaction". */
  paidIn?: Hex | undefined;
}

const CREDIT = "USDC refused the payment, so the escrow keeps it for you.";
const WAIT = "It is not mined yet. This page will show when it is, so you need not pay again.";
const RELEASED =
  "The referee released your deposit, so you have no seat. Referees do that when a player does not answer in time, or when the table has no place left. Only the referee can say which.";
const UNCONFIRMED = "This is the oracle's word. Your wallet's node does not have that transaction.";

/** `position` is from the wallet's own node, and outranks `game`. That is the oracle's word, and may be missing. */
export function describeStake(
  account: Address,
  position: Position,
  game: Game | undefined,
  { isRelaying, isReleased }: Hearsay = {},
): StakeWords {
  const { stake, status, credit, payment, isSending } = position;
  const isSpent = stake === "seated" && status === "settled";
  if (stake !== "none" && !isSpent) return ofDeposit(account, position, game);
  if (isRelaying) return { tone: "plain", sentence: "Your deposit is on its way, through the oracle.", next: WAIT };
  if (isSending && status === "open")
    return { tone: "plain", sentence: "Your wallet is sending a transaction, which may be your deposit.", next: WAIT };
  if (payment && payment !== "lost") {
    const words = ofPayment(position, payment, game);
    return isReleased ? { ...words, why: RELEASED } : words;
  }
  const stakeOf = `your ${formatUsdc(position.buyIn)}`;
  if (payment === "lost") return { tone: "plain", sentence: `You did not win, and ${stakeOf} went into the pot.` };
  if (isSpent) {
    const next = "The page cannot show who won yet. A prize is sent to the winner's wallet without being asked for.";
    return { tone: "plain", sentence: "You had a seat, and the game is settled.", next };
  }
  // A credit can be from any game, so it comes last.
  if (credit > 0n)
    return { tone: "warn", sentence: `${formatUsdc(credit)} is waiting for you to claim.`, next: CREDIT };
  return { tone: "plain", sentence: "You have no deposit in this game." };
}

/** The escrow still holds the wallet's buy-in. */
function ofDeposit(account: Address, { stake, status, buyIn, seats, deadline }: Position, game?: Game): StakeWords {
  const amount = formatUsdc(buyIn);
  const owed = (why: string): StakeWords => ({
    tone: "warn",
    sentence: `${why}, and your ${amount} is waiting to go back to you.`,
    next: "The oracle sends it by itself. With a little ETH, you can take it at once.",
  });
  if (status === "cancelled") return owed("The game was cancelled");
  if (status === "expired") return owed("The game has expired");
  if (status !== "open" && stake === "held") return owed(leftOut(seats));

  if (stake === "seated") {
    const next = `If the game is not settled by ${dateOf(deadline)}, you get your ${amount} back.`;
    return { tone: "good", sentence: "You have a seat.", next };
  }
  const sentence = `You have deposited ${amount}, and have no seat yet.`;
  if (game?.status === "cancelling")
    return { tone: "plain", sentence, next: "The game is being cancelled, and then it all goes back to you." };
  if (game?.status !== "locking")
    return { tone: "good", sentence, next: "Ask the referee for one. Until the lock, you can take the deposit back." };
  const isListed = game.seats.some(({ wallet }) => wallet === account);
  const next = `The table is being locked ${isListed ? "with a seat for you." : "without you, and then you are refunded."}`;
  return { tone: "plain", sentence, next };
}

function leftOut(seats: number): string {
  const isFull = seats >= LIMITS.stakedSeats;
  return isFull ? `You were left out, since a game seats at most ${seats}` : "The table was locked without you";
}

/** Whether a refund was for want of a seat. One that came before the lock was the player's choice, or the referee's. */
function wasLeftOut({ wallet, transactionHash }: Payment, game: Game | undefined): boolean {
  if (!game?.seats.length || game.seats.some((seat) => seat.wallet === wallet)) return false;
  const lock = game.transactions.findIndex(({ kind, hash }) => kind === "lock" && hash !== null);
  return lock >= 0 && game.transactions.findIndex(({ hash }) => hash === transactionHash) > lock;
}

/** The sentence's first half, which does not say whether the money has arrived. */
function newsOf({ seats }: Position, payment: Payment, game: Game | undefined, isWaiting: boolean): string {
  const sum = formatUsdc(payment.amount);
  if (payment.kind === "prize") {
    const result = game?.proposal?.result.message;
    return result && isBotsWin(result) ? `Only house bots won, so your share of the pot is ${sum}` : `You won ${sum}`;
  }
  if (wasLeftOut(payment, game)) return `${leftOut(seats)}. Your refund is ${sum}`;
  return isWaiting ? `Your refund is ${sum}` : `You were refunded ${sum}`;
}

/** The escrow has let go of the wallet's money, or has tried to. */
function ofPayment(position: Position, payment: Payment, game: Game | undefined): StakeWords {
  const { kind, wallet, wasCredited, transactionHash: paidIn, isConfirmed } = payment;
  // The chain has one credit for all of a wallet's games. Only the oracle knows which of them it is from.
  const isClaimed = game?.payouts.findLast((payout) => payout.kind === kind && payout.wallet === wallet)?.delivered;
  const isWaiting = wasCredited && position.credit > 0n && !isClaimed;
  const news = newsOf(position, payment, game, isWaiting);

  if (isWaiting)
    return {
      tone: "warn",
      sentence: `${news}, and it is waiting for you to claim.`,
      next: isConfirmed ? CREDIT : UNCONFIRMED,
    };
  if (!isConfirmed) return { tone: "plain", sentence: `${news}, by this transaction.`, next: UNCONFIRMED, paidIn };
  const tone = kind === "prize" ? "good" : "plain";
  if (wasCredited) return { tone, sentence: `${news}. USDC refused it at first, and it has since been paid.` };
  return { tone, sentence: `${news}, paid in this transaction.`, paidIn };
}
