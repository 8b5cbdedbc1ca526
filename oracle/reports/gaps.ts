// A key's nonces are consecutive. So the transactions that are known show which others exist, and between which blocks.
import type { Address } from "viem";
import type { EscrowEvent } from "../games/ledger.ts";
import type { Block } from "../rpc/blocks.ts";

export interface Moment {
  blockNumber: number;
  timestamp: number;
}

/** In Unix seconds, from `start` up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

/** Both ends are included. */
export interface Stretch {
  from: Moment;
  to: Moment;
}

/** When a key was the operator's. What it sent at other times is no cost of this escrow. */
export interface Term extends Stretch {
  wallet: Address;
}

/** Consecutive nonces. */
export interface Run extends Stretch {
  firstNonce: number;
  lastNonce: number;
}

/** A run of spent nonces whose transactions are not known. */
export interface Gap extends Run {
  wallet: Address;
  /** The stretch was cut to the key's term, so some of the nonces may have been spent outside it. */
  cut: boolean;
}

/** A call that is in flight at a rotation is still mined, and reverts. */
const GRACE_SECONDS = 600;

const GENESIS: Moment = { blockNumber: 0, timestamp: 0 };

export const momentOf = ({ number, timestamp }: Block): Moment => ({ blockNumber: number, timestamp });

const pick =
  (choose: (a: number, b: number) => number) =>
  (a: Moment, b: Moment): Moment => ({
    blockNumber: choose(a.blockNumber, b.blockNumber),
    timestamp: choose(a.timestamp, b.timestamp),
  });
const earlier = pick(Math.min);
export const later = pick(Math.max);

export const overlaps = ({ from, to }: Stretch, { start, end }: Span): boolean =>
  from.timestamp < end && start <= to.timestamp;

export const isIn =
  ({ start, end }: Span) =>
  ({ timestamp }: { timestamp: number }): boolean =>
    start <= timestamp && timestamp < end;

export const sharesBlocks = (a: Stretch, b: Stretch): boolean =>
  a.from.blockNumber <= b.to.blockNumber && b.from.blockNumber <= a.to.blockNumber;

/** One for each key. That of a key which was rotated out and in again covers the time between. */
export function termsOf(events: EscrowEvent[], head: Moment, blockMs: number): Term[] {
  const afterGrace = ({ blockNumber, timestamp }: Moment): Moment => ({
    blockNumber: blockNumber + Math.ceil((GRACE_SECONDS * 1000) / blockMs),
    timestamp: timestamp + GRACE_SECONDS,
  });
  const rotations = events.filter((event) => event.name === "Rotated");
  const terms = new Map<Address, Term>();
  rotations.forEach((rotation, i) => {
    const next = rotations[i + 1];
    const wallet = rotation.operator;
    const from = terms.get(wallet)?.from ?? rotation;
    terms.set(wallet, { wallet, from, to: next ? earlier(afterGrace(next), head) : head });
  });
  return [...terms.values()];
}

/** Notes when a nonce was spent. Nonces that come in order take no more room than one. */
export function addNonce(known: Run[], nonce: number, { blockNumber, timestamp }: Moment): void {
  const to = { blockNumber, timestamp };
  const last = known.at(-1);
  if (last?.lastNonce === nonce - 1) Object.assign(last, { lastNonce: nonce, to });
  else known.push({ firstNonce: nonce, lastNonce: nonce, from: to, to });
}

/** `spent` says how many nonces were spent by `head`. */
export function gapsOf(wallet: Address, known: Run[], spent: number, head: Moment): Gap[] {
  const gaps: Gap[] = [];
  let [firstNonce, from] = [0, GENESIS];
  const runs = known.filter((run) => run.firstNonce < spent).sort((a, b) => a.firstNonce - b.firstNonce);
  for (const run of [...runs, { firstNonce: spent, lastNonce: spent, from: head, to: head }]) {
    if (run.firstNonce > firstNonce)
      gaps.push({ wallet, firstNonce, lastNonce: run.firstNonce - 1, from, to: run.from, cut: false });
    if (run.lastNonce >= firstNonce) [firstNonce, from] = [run.lastNonce + 1, run.to];
  }
  return gaps;
}

/** The part of a gap that lies in a term, if any does. */
export function cutToTerm(gap: Gap, term: Stretch): Gap[] {
  const [from, to] = [later(gap.from, term.from), earlier(gap.to, term.to)];
  if (to.blockNumber <= term.from.blockNumber && gap.from.blockNumber < term.from.blockNumber) return [];
  if (to.blockNumber < from.blockNumber) return [];
  const cut = from.blockNumber > gap.from.blockNumber || to.blockNumber < gap.to.blockNumber;
  return [{ ...gap, from, to, cut }];
}

/** Those of `items` that lie in some gap. They must be in the chain's order. */
export function within<Item extends Moment>(gaps: Gap[], items: Item[]): Item[] {
  const ahead = gaps.toSorted((a, b) => b.from.blockNumber - a.from.blockNumber);
  let coveredTo = -1;
  return items.filter(({ blockNumber }) => {
    for (let gap = ahead.at(-1); gap && gap.from.blockNumber <= blockNumber; gap = ahead.at(-1)) {
      coveredTo = Math.max(coveredTo, gap.to.blockNumber);
      ahead.pop();
    }
    return blockNumber <= coveredTo;
  });
}
