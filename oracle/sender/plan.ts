// What the sender does next. Every decision is here, with no I/O and no clock of its own.
// One nonce is in flight at a time, and a signed call is always seen through.
import type { Call } from "../games/work.ts";
import type { Cursor } from "../store/cursor.ts";
import type { Attempt, InFlight } from "../store/transactions.ts";
import { isStuck } from "./fees.ts";
import type { Broadcast, Pacing } from "./pacing.ts";

const REBROADCAST_MS = 3_000;

/** With nothing to wake it, the sender still looks this often, for work that another replica took in and left. */
export const IDLE_MS = 1_000;

/** A head this recent is good enough to simulate a call at. */
const RECENT_MS = 500;

/** How long a nonce must be spent, with no trace of our transaction, before it counts as lost to another. */
const DISPLACED_MS = 5_000;

/** One look at the chain. */
export interface ChainView {
  /** The index, which is whole as of its head. */
  cursor: Cursor;
  /** How many nonces the operator had spent by that head. It is also the next one to use. */
  noncesSpent: number;
  /** When the head was asked for. */
  readAt: number;
}

/** One snapshot of the database. */
export interface Stored {
  /** In nonce order. There is more than one only after a reorg. */
  inFlight: InFlight[];
  /** The highest nonce with an outcome, or -1. */
  lastResolvedNonce: number;
  /** The most urgent first. It is read only while nothing is in flight. */
  due: Call[];
}

export interface Situation {
  /** Undefined until the chain has been looked at. A view serves one action, and is then out of date. */
  view: ChainView | undefined;
  stored: Stored;
  pacing: Pick<Pacing, "lastBroadcast" | "isDeferred" | "spentSince">;
  /** Set while the operator's key fails: when it may be asked again. */
  keyRetryAt: number | undefined;
  blockMs: number;
  now: number;
}

type Step =
  | { kind: "wait" }
  | { kind: "look"; oldestHeadMs: number }
  | { kind: "commit"; call: Call; view: ChainView }
  | { kind: "broadcast"; transaction: InFlight }
  | { kind: "report"; refusal: NonNullable<Broadcast["refusal"]>; view: ChainView }
  | { kind: "replace"; transaction: InFlight; view: ChainView }
  | { kind: "resolve"; transaction: InFlight; view: ChainView; isOverdue: boolean }
  | { kind: "reopen"; view: ChainView }
  | { kind: "fill"; view: ChainView }
  | { kind: "testKey" };

/** `orWaitMs` is the pause that follows a step which changes nothing. */
export type Action = Step & { orWaitMs?: number };

const wait = (ms: number): Action => ({ kind: "wait", orWaitMs: ms });

export const latestAttempt = ({ attempts }: InFlight): Attempt => attempts.at(-1) as Attempt;

export function plan(situation: Situation): Action {
  const [first] = situation.stored.inFlight;
  return first ? seeThrough(first, situation) : startNext(situation);
}

/** How much longer a key that has failed must be left alone. */
const restOfKey = ({ keyRetryAt = 0, now }: Situation): number => Math.max(keyRetryAt - now, 0);

function startNext(situation: Situation): Action {
  const { view, stored, pacing, keyRetryAt, blockMs, now } = situation;
  if (restOfKey(situation) > 0) return wait(Math.min(restOfKey(situation), IDLE_MS));

  // A call that has just failed is passed over, so that one which can never succeed holds up no other.
  const call = stored.due.find((call) => !pacing.isDeferred(call, now));
  // With no work left, nothing else would ever show that a key has recovered.
  if (!call) return keyRetryAt === undefined ? wait(IDLE_MS) : { kind: "testKey" };

  if (!view) return { kind: "look", oldestHeadMs: RECENT_MS, orWaitMs: blockMs };
  if (view.noncesSpent <= stored.lastResolvedNonce) return { kind: "reopen", view, orWaitMs: blockMs };
  return { kind: "commit", call, view };
}

function seeThrough(transaction: InFlight, situation: Situation): Action {
  const { view, stored, pacing, blockMs, now } = situation;
  const { nonce } = transaction;
  const broadcast = pacing.lastBroadcast?.hash === latestAttempt(transaction).hash ? pacing.lastBroadcast : undefined;

  if (!broadcast) return { kind: "broadcast", transaction };
  if (!view && now - broadcast.at >= REBROADCAST_MS) return { kind: "broadcast", transaction };
  if (!view) return { kind: "look", oldestHeadMs: 0, orWaitMs: blockMs };

  if (view.noncesSpent > nonce) {
    const isOverdue = view.readAt - (pacing.spentSince(nonce) ?? now) > DISPLACED_MS;
    return { kind: "resolve", transaction, view, isOverdue, orWaitMs: blockMs };
  }
  if (view.noncesSpent === nonce) return awaitMining(transaction, broadcast, view, situation);

  // A reorg has given back an earlier nonce, and nothing can be mined before that one is.
  if (view.noncesSpent <= stored.lastResolvedNonce) return { kind: "reopen", view, orWaitMs: blockMs };
  if (restOfKey(situation) > 0) return wait(Math.min(restOfKey(situation), IDLE_MS));
  return { kind: "fill", view, orWaitMs: blockMs };
}

function awaitMining(transaction: InFlight, broadcast: Broadcast, view: ChainView, situation: Situation): Action {
  const { blockMs, now } = situation;
  const { refusal, isReported } = broadcast;
  // A send can fail and still be mined, so a refusal counts only once the chain shows the nonce unspent.
  if (refusal && !isReported) return { kind: "report", refusal, view };

  // The longer it has waited, the less often it is looked for.
  const attempt = latestAttempt(transaction);
  const pauseMs = Math.min(Math.max((now - attempt.signedAt) / 10, blockMs), REBROADCAST_MS);

  // Higher fees would only raise the balance that an unfunded operator needs. Any other words may hide a low bid.
  const feesMayHelp = refusal?.kind !== "unfunded";
  const mayReplace = feesMayHelp && restOfKey(situation) === 0 && isStuck(attempt, view.cursor.head.number, now);
  return mayReplace ? { kind: "replace", transaction, view, orWaitMs: pauseMs } : wait(pauseMs);
}
