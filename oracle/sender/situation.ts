// All that the sender's plan goes by. A call is a function of the escrow that is due. Once it has a nonce and a
// signature it is a transaction, and that is in flight until its outcome is recorded.
import type { Call } from "../games/work.ts";
import type { Cursor } from "../store/cursor.ts";
import type { InFlight, Queue } from "../store/transactions.ts";
import type { ChainView, Flights } from "./flights.ts";
import type { Pacing } from "./pacing.ts";
import type { Quotes } from "./quotes.ts";

/** The most transactions that one step simulates, signs or sends. A node queues 64 that arrive out of order. */
export const BATCH = 64;

/** One snapshot of the database. */
export interface Stored extends Queue {
  cursor: Cursor;
  /** The most urgent first. A call stays due while it is in flight. They are read only when one could be started. */
  due: Call[];
}

export interface Situation {
  stored: Stored;
  /** The latest look, which may be old. Undefined before the first, and after a reorg. */
  view: ChainView | undefined;
  quotes: Pick<Quotes, "purse" | "estimateOf">;
  flights: Pick<
    Flights,
    "broadcastOf" | "mostTaken" | "doubtedAt" | "progressAt" | "lastLook" | "lastCount" | "spentAsOf" | "windowAt"
  >;
  pacing: Pick<Pacing, "isDeferred">;
  /** When the index last finished a pass. */
  syncedAt: number;
  /** Set while the operator's key fails: when it may be asked again. */
  keyRetryAt: number | undefined;
  /** The most that is ever bid for a unit of gas, in wei. */
  maxFeePerGas: bigint;
  blockMs: number;
  now: number;
}

/** The transactions that wait to be mined, as far as is known. The first is the front: nothing can pass it. */
export const waitingIn = ({ stored, view }: { stored: Queue; view: ChainView | undefined }): InFlight[] =>
  stored.inFlight.filter(({ nonce }) => nonce >= (view?.noncesSpent ?? 0));

export type Traffic = Pick<Situation, "view" | "flights"> & { stored: Queue };

/** Those of them that a provider still holds, going by its last count too. */
export const unminedIn = (traffic: Traffic): InFlight[] =>
  waitingIn(traffic).filter(({ nonce }) => nonce >= traffic.flights.lastCount.noncesSpent);

export const keyRests = ({ keyRetryAt = 0, now }: Situation): boolean => now < keyRetryAt;

/** How many of them have been sent, with no answer yet. */
export const countUnanswered = (transactions: InFlight[], { flights }: Situation): number =>
  transactions.filter((transaction) => flights.broadcastOf(transaction)?.isAnswered === false).length;
