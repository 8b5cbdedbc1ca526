// The simulations that the sender may sign by. No I/O and no clock of its own.
// A call's result depends on what its lane did before it, so each lane goes by one simulation, until it sends something.
import { type Call, isSameCall } from "../games/work.ts";
import { laneOf, type Traveller } from "./lanes.ts";

/** What the provider says of the operator's account and of the price of gas. Amounts are in wei. */
export interface Purse {
  noncesSpent: number;
  balance: bigint;
  tip: bigint;
}

export interface Estimate {
  call: Call;
  /** The gas limit to give it. */
  gas: number;
}

/** Calls that are simulated together. */
export interface Quote {
  /** Those that have succeeded. There are none until the answer has come. */
  estimates: Estimate[];
  at: number;
}

/** A quote this recent is good enough to sign by. */
export const RECENT_MS = 1_000;

/** Longer than a request to the providers can take. */
const KEPT_MS = 60_000;

export class Quotes {
  /** As read with the quote that was answered last. */
  purse: Purse | undefined;

  readonly #byLane = new Map<string, Quote>();

  /** Notes that calls are being simulated. Their lanes' earlier quotes no longer count. */
  ask(calls: Call[], now: number): Quote {
    const quote = { estimates: [], at: now };
    for (const call of calls) this.#byLane.set(laneOf(call), quote);
    return quote;
  }

  answer(quote: Quote, estimates: Estimate[], purse: Purse, now: number): void {
    Object.assign(quote, { estimates, at: now });
    this.purse = purse;
  }

  /** The call's estimate, unless that is `maxAgeMs` old. */
  estimateOf(call: Call, now: number, maxAgeMs = RECENT_MS): Estimate | undefined {
    const quote = this.#byLane.get(laneOf(call));
    if (!quote || now - quote.at >= maxAgeMs) return undefined;
    return quote.estimates.find((one) => isSameCall(one.call, call));
  }

  /** Forgets what was simulated without these transactions, even where the answer is yet to come. */
  forgetLanesOf(transactions: Traveller[]): void {
    for (const transaction of transactions) this.#byLane.delete(laneOf(transaction));
  }

  /** A call that reverts, or that another replica sends, leaves its quote behind. */
  forgetOld(now: number): void {
    for (const [lane, { at }] of this.#byLane) if (now - at >= KEPT_MS) this.#byLane.delete(lane);
  }

  /** What passed on one fork says nothing about the next. */
  forgetAll(): void {
    this.#byLane.clear();
  }
}
