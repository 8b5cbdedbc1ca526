// When a call that has failed is tried again. A restart loses nothing by forgetting this: everything that is due is
// then tried at once.

/** A call or a transaction, as far as it takes to know it again. */
export interface Cause {
  gameId: bigint | string | null;
  cause: string;
}

/** A call that has failed: when to try it again, and how often it has failed in each way. */
interface Deferral {
  until: number;
  reverts: number;
  unanswered: number;
  /** Since when it has waited for something that a reorg took out. */
  waitingSince?: number;
}

const FIRST_PAUSE_MS = 1_000;

/** What a reorg takes out is mostly mined again within seconds. */
const LONGEST_WAIT_MS = 60_000;
const WAITING_PAUSE_MS = 2_000;

const keyOf = ({ gameId, cause }: Cause): string => `${gameId} ${cause}`;

export const isSameCause = (a: Cause, b: Cause): boolean => keyOf(a) === keyOf(b);

/** After this many reverts, the pause stops growing. */
const MOST_DOUBLINGS = 6;

export class Pacing {
  readonly #deferred = new Map<string, Deferral>();
  readonly #retryMs: number;
  #epoch = 0;

  /** `retryMs` is the pause before a call that reverts in simulation is tried again. */
  constructor(retryMs: number) {
    this.#retryMs = retryMs;
  }

  isDeferred(call: Cause, now: number): boolean {
    return now < (this.#deferred.get(keyOf(call))?.until ?? 0);
  }

  failedSimulation(call: Cause, now: number): void {
    this.#deferralOf(call).until = now + this.#retryMs;
  }

  /** It needs something that a reorg has taken out, and is tried again soon. */
  waits(call: Cause, now: number): void {
    const deferral = this.#deferralOf(call);
    deferral.waitingSince ??= now;
    deferral.until = now + WAITING_PAUSE_MS;
  }

  mayWait(call: Cause, now: number): boolean {
    return now - (this.#deferred.get(keyOf(call))?.waitingSince ?? now) < LONGEST_WAIT_MS;
  }

  /** No provider would simulate it on the index's fork. The pause doubles, so that several such calls cannot take all the turns. */
  unanswered(call: Cause, now: number): void {
    const deferral = this.#deferralOf(call);
    deferral.until = now + Math.min(FIRST_PAUSE_MS * 2 ** deferral.unanswered, this.#retryMs);
    deferral.unanswered += 1;
  }

  /** A revert on chain costs gas. The first is tried again at once, and each one after it doubles the pause. */
  reverted(call: Cause, now: number): void {
    const deferral = this.#deferralOf(call);
    deferral.until = now + this.#retryMs * (2 ** Math.min(deferral.reverts, MOST_DOUBLINGS) - 1);
    deferral.reverts += 1;
  }

  /** Ends a call's pause, unless it has reverted on chain: that costs gas, so nobody may hurry it. */
  resume(call: Cause): void {
    if (this.#deferred.get(keyOf(call))?.reverts === 0) this.#deferred.delete(keyOf(call));
  }

  /** What failed on one fork says nothing about the next. */
  enterEpoch(epoch: number): void {
    if (epoch !== this.#epoch) this.#deferred.clear();
    this.#epoch = epoch;
  }

  /** Forgets the calls that are no longer due. */
  keepOnly(due: Cause[]): void {
    const keys = new Set(due.map(keyOf));
    for (const key of this.#deferred.keys()) if (!keys.has(key)) this.#deferred.delete(key);
  }

  #deferralOf(call: Cause): Deferral {
    const deferral = this.#deferred.get(keyOf(call)) ?? { until: 0, reverts: 0, unanswered: 0 };
    this.#deferred.set(keyOf(call), deferral);
    return deferral;
  }
}
