// What to bid, and when to bid again. No I/O and no clock of its own.
import { type InFlight, latestAttempt } from "../store/transactions.ts";
import type { Purse } from "./quotes.ts";

export interface Fees {
  maxFeePerGas: bigint;
  maxPriorityFeePerGas: bigint;
}

export interface Bid {
  transaction: InFlight;
  fees: Fees;
}

/** How long a transaction may wait, while blocks go by, before it counts as stuck. */
export const STUCK_AFTER_MS = 10_000;

/** A transaction that is dropped rather than outbid gains nothing from more, so bids stop at this multiple of the market. */
const MOST_OVER_MARKET = 10n;

const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const max = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** Room for the base fee to double. What the block does not ask is not paid. */
export function marketFees(baseFee: bigint, tip: bigint, ceiling: bigint): Fees {
  const maxFeePerGas = min(2n * baseFee + tip, ceiling);
  return { maxFeePerGas, maxPriorityFeePerGas: min(tip, maxFeePerGas) };
}

/** Base takes a replacement only with both fees at least 10% higher. Null where that would be too much. */
export function replacementFees(previous: Fees, market: Fees, ceiling: bigint): Fees | null {
  const raised = (fee: bigint): bigint => fee + fee / 10n + 1n;
  const maxPriorityFeePerGas = max(raised(previous.maxPriorityFeePerGas), market.maxPriorityFeePerGas);
  const maxFeePerGas = max(raised(previous.maxFeePerGas), max(market.maxFeePerGas, maxPriorityFeePerGas));
  return maxFeePerGas <= min(ceiling, market.maxFeePerGas * MOST_OVER_MARKET)
    ? { maxFeePerGas, maxPriorityFeePerGas }
    : null;
}

function feesOf(transaction: InFlight): Fees {
  const { maxFeePerGas, maxPriorityFeePerGas } = latestAttempt(transaction);
  return { maxFeePerGas: BigInt(maxFeePerGas), maxPriorityFeePerGas: BigInt(maxPriorityFeePerGas) };
}

/** In wei. A node holds a transaction only while the balance covers this. */
export const mostCostOf = (transaction: InFlight): bigint => BigInt(transaction.gas) * feesOf(transaction).maxFeePerGas;

/**
 * Higher bids for the stuck transactions, in order, until the balance would not cover a transaction and all before it.
 * The front gets its bid whatever the balance: if the node refuses it, the games are told why they wait.
 */
export function replacementsFor(
  stuck: InFlight[],
  inFlight: InFlight[],
  { noncesSpent, balance, tip, baseFee, ceiling }: Purse & { baseFee: bigint; ceiling: bigint },
): Bid[] {
  const market = marketFees(baseFee, tip, ceiling);
  const bids: Bid[] = [];
  let pledged = 0n;
  for (const transaction of inFlight.filter(({ nonce }) => nonce >= noncesSpent)) {
    const isFront = pledged === 0n;
    const previous = feesOf(transaction);
    const fees = stuck.includes(transaction) ? replacementFees(previous, market, ceiling) : null;
    pledged += BigInt(transaction.gas) * (fees ?? previous).maxFeePerGas;
    if (!isFront && pledged > balance) break;
    if (fees) bids.push({ transaction, fees });
  }
  return bids;
}

/** While the chain is halted no block goes by, so nothing is stuck and fees do not climb. */
export function isStuck(attempt: { signedAt: number; signedAtBlock: number }, headBlock: number, now: number): boolean {
  return now - attempt.signedAt >= STUCK_AFTER_MS && headBlock > attempt.signedAtBlock;
}

/** An estimate is of one moment. By the time that it is mined, a transfer may have to become a credit, which costs more. */
export const gasLimitFor = (estimate: bigint): number => Number(estimate + estimate / 2n + 50_000n);
