// What this process remembers of the transactions in flight. It only spaces tries out, so a restart loses nothing by
// forgetting it: all of them are then sent again at once.
import type { Hex } from "viem";
import type { SendRefusal } from "../rpc/errors.ts";
import type { Cursor } from "../store/cursor.ts";
import { type InFlight, latestAttempt } from "../store/transactions.ts";

/** One look at the chain. */
export interface ChainView {
  /** The index, which is whole as of its head. */
  cursor: Cursor;
  /** How many nonces the operator had spent by that head. */
  noncesSpent: number;
  /** When the head was asked for. */
  readAt: number;
}

/** Why no provider took a transaction. `provider` is a reason that has nothing to do with it. */
export interface Refusal {
  kind: Exclude<SendRefusal, "known"> | "provider";
  words: string;
}

export interface Broadcast {
  hash: Hex;
  isAnswered: boolean;
  /** When it was sent, and then when it was answered. */
  at: number;
  /** Until it is answered, this is the refusal of the send before it. */
  refusal: Refusal | undefined;
  /** Whether nothing of ours was waiting ahead of it. Only then does a refusal mean that the sender is held up. */
  wasFront: boolean;
  /** Whether the games that wait have been told of the refusal. */
  isReported?: boolean;
}

/** A window that has shrunk doubles this often, in case the provider has changed its mind. */
const REGROW_MS = 10_000;

export class Flights {
  view: ChainView | undefined;
  lastLook = { startedAt: 0, endedAt: 0 };
  /** How many nonces a provider last said were spent. It comes sooner than a look's word, and only ever makes room. */
  lastCount = { noncesSpent: 0, askedAt: 0 };
  /** When a look last found that more nonces were spent. */
  progressAt = 0;
  /** What was last sent before this time may be at no provider: a restart, a reorg or a loss has come since. */
  doubtedAt: number;
  /** The most transactions that a provider has held at once, since one last said that it was full. */
  mostTaken = 0;

  readonly #maxInFlight: number;
  readonly #broadcasts = new Map<number, Broadcast>();
  readonly #early = new Map<number, { hash: Hex; seenAt: number }>();
  /** When the front was last sent again, though a provider had taken it. */
  #resentAt = 0;
  #shrunk = { to: Infinity, at: 0 };
  /** Each count of spent nonces that no later look has gone back on, lowest first. */
  #counts: { noncesSpent: number; since: number }[] = [];

  constructor(maxInFlight: number, now: number) {
    this.#maxInFlight = maxInFlight;
    this.doubtedAt = now;
  }

  /** The window: how many transactions may wait to be mined. */
  windowAt(now: number): number {
    const doublings = Math.floor(Math.max(now - this.#shrunk.at, 0) / REGROW_MS);
    return Math.min(this.#shrunk.to * 2 ** doublings, this.#maxInFlight);
  }

  /** The last time that this process sent the transaction's latest attempt. */
  broadcastOf(transaction: InFlight): Broadcast | undefined {
    const broadcast = this.#broadcasts.get(transaction.nonce);
    return broadcast?.hash === latestAttempt(transaction).hash ? broadcast : undefined;
  }

  /** A replica whose clock is ahead stores times that have not come. Those count from when they were first seen here. */
  inOwnTime(transaction: InFlight, now: number): InFlight {
    const { nonce, createdAt, attempts } = transaction;
    const latest = latestAttempt(transaction);
    if (latest.signedAt > now && this.#early.get(nonce)?.hash !== latest.hash)
      this.#early.set(nonce, { hash: latest.hash, seenAt: now });
    const early = this.#early.get(nonce);
    if (early?.hash !== latest.hash) return transaction;
    const own = { ...latest, signedAt: early.seenAt };
    return { ...transaction, createdAt: Math.min(createdAt, early.seenAt), attempts: attempts.with(-1, own) };
  }

  /** Notes that a send begins. `frontNonce` is the lowest that waits to be mined. */
  sending(transaction: InFlight, frontNonce: number, now: number): Broadcast {
    const { nonce } = transaction;
    const before = this.broadcastOf(transaction);
    const wasFront = nonce === frontNonce;
    if (wasFront && before && !before.refusal) this.#resentAt = now;
    const { hash } = latestAttempt(transaction);
    const broadcast = { hash, isAnswered: false, at: now, refusal: before?.refusal, wasFront };
    this.#broadcasts.set(nonce, broadcast);
    return broadcast;
  }

  /** Notes the answer to a send. Where the provider is full, the window shrinks to what it has taken. */
  answered(broadcast: Broadcast, refusal: Refusal | undefined, frontNonce: number, now: number): void {
    Object.assign(broadcast, { isAnswered: true, at: now, refusal });
    const waiting = [...this.#broadcasts].filter(([nonce]) => nonce >= frontNonce);
    // Counted by nonce, since another replica may have sent some of them.
    const offered = Math.max(frontNonce, ...waiting.map(([nonce]) => nonce)) - frontNonce + 1;
    const refused = waiting.filter(([, { isAnswered, refusal }]) => isAnswered && refusal).length;
    const unanswered = waiting.filter(([, { isAnswered }]) => !isAnswered).length;
    const taken = offered - refused - unanswered;

    this.mostTaken = refusal?.kind === "full" ? taken : Math.max(this.mostTaken, taken);
    if (refusal?.kind === "full")
      this.#shrunk = { to: Math.min(Math.max(taken + unanswered, 1), this.windowAt(now)), at: now };
  }

  /** `oldestNonce` is the first that was in flight when the look began. */
  saw(view: ChainView, oldestNonce: number | undefined, now: number): void {
    const { noncesSpent } = view;
    const before = this.view?.noncesSpent ?? Math.min(oldestNonce ?? Infinity, noncesSpent);
    if (noncesSpent > before) {
      this.progressAt = now;
      // A front that had to be sent again was lost, and so perhaps was all that had been sent with it.
      this.doubtedAt = Math.max(this.doubtedAt, this.#resentAt);
    }
    if (noncesSpent < before) this.doubt(now);
    this.view = view;
    this.#counts = this.#counts.filter((count) => count.noncesSpent <= noncesSpent);
    if (this.#counts.at(-1)?.noncesSpent !== noncesSpent) this.#counts.push({ noncesSpent, since: now });
  }

  /** How many nonces every look since before `time` has found spent. */
  spentAsOf(time: number): number {
    return this.#counts.findLast(({ since }) => since < time)?.noncesSpent ?? 0;
  }

  /** After a reorg, nothing that was seen or sent before it can be relied on. */
  doubt(now: number): void {
    this.view = undefined;
    this.doubtedAt = now;
    this.progressAt = 0;
    this.lastCount = { noncesSpent: 0, askedAt: now };
    this.#broadcasts.clear();
    this.#counts = [];
  }

  /** Forgets the nonces that have an outcome. */
  forgetThrough(nonce: number): void {
    for (const byNonce of [this.#broadcasts, this.#early])
      for (const known of byNonce.keys()) if (known <= nonce) byNonce.delete(known);
    this.#counts = this.#counts.filter(({ noncesSpent }) => noncesSpent > nonce);
  }
}
