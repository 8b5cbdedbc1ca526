// All that the sender remembers outside the database. It only spaces tries out, so a restart loses nothing by
// forgetting it: everything that is due is then tried at once.
import type { Hex } from "viem";
import type { SendRefusal } from "../rpc/errors.ts";

/** A call or a transaction, as far as it takes to know it again. */
export interface Cause {
  gameId: bigint | string | null;
  cause: string;
}

export interface Broadcast {
  hash: Hex;
  at: number;
  /** Why no provider took it. `provider` is a reason that has nothing to do with the transaction. */
  refusal?: { kind: Exclude<SendRefusal, "known"> | "provider"; words: string };
  /** Whether the games that wait have been told of that. */
  isReported?: boolean;
}

const keyOf = ({ gameId, cause }: Cause): string => `${gameId} ${cause}`;

/** After this many reverts, the pause stops growing. */
const MOST_DOUBLINGS = 6;

export class Pacing {
  lastBroadcast: Broadcast | undefined;

  /** Calls that failed: when to try each again, and how often it has reverted on chain. */
  readonly #deferred = new Map<string, { until: number; reverts: number }>();
  readonly #retryMs: number;
  #epoch = 0;
  #spent: { nonce: number; since: number } | undefined;

  /** `retryMs` is the pause before a call that reverts in simulation is tried again. */
  constructor(retryMs: number) {
    this.#retryMs = retryMs;
  }

  isDeferred(call: Cause, now: number): boolean {
    return now < (this.#deferred.get(keyOf(call))?.until ?? 0);
  }

  /** Lets other calls go first, for as long as a failed simulation would, or for `pauseMs`. */
  defer(call: Cause, now: number, pauseMs = this.#retryMs): void {
    this.#deferred.set(keyOf(call), { until: now + pauseMs, reverts: this.#revertsOf(call) });
  }

  /** A revert on chain costs gas. The first is tried again at once, and each one after it doubles the pause. */
  reverted(call: Cause, now: number): void {
    const earlier = this.#revertsOf(call);
    const pauseMs = this.#retryMs * (2 ** Math.min(earlier, MOST_DOUBLINGS) - 1);
    this.#deferred.set(keyOf(call), { until: now + pauseMs, reverts: earlier + 1 });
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

  /** Notes a look at the chain. `nonce` is the one in flight, if the chain has spent it. */
  sawSpent(nonce: number | undefined, now: number): void {
    if (nonce !== this.#spent?.nonce) this.#spent = nonce === undefined ? undefined : { nonce, since: now };
  }

  /** Since when every look has found this nonce spent. */
  spentSince(nonce: number): number | undefined {
    return this.#spent?.nonce === nonce ? this.#spent.since : undefined;
  }

  #revertsOf(call: Cause): number {
    return this.#deferred.get(keyOf(call))?.reverts ?? 0;
  }
}
