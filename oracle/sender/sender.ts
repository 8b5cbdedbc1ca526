// The loop around the sender's steps. One nonce is in flight at a time, and a signed call is always seen through.
// What it remembers is only pacing: after a restart, everything that is due is tried at once.
import { setImmediate } from "node:timers/promises";
import type { Hex } from "viem";
import { explain } from "../chain/errors.ts";
import type { Call } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { sleep } from "../protocol/time.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import { type InFlight, lastResolvedNonce, readInFlight } from "../store/transactions.ts";
import type { SenderContext } from "./context.ts";
import { commitTo, readCallsDue } from "./decide.ts";
import { isStuck } from "./fees.ts";
import { broadcast, latestAttempt, reopen, replace, resolve } from "./follow.ts";

const REBROADCAST_MS = 3_000;
/** With nothing to wake it, the sender still looks this often, for work that another replica took in and left. */
const IDLE_MS = 1_000;
/** A head this recent is good enough to decide on. */
const RECENT_MS = 500;
/** How long a nonce must be spent, with no trace of our transaction, before it counts as lost to another. */
const DISPLACED_MS = 5_000;

type Cause = { gameId: bigint | string | null; cause: string };
const keyOf = ({ gameId, cause }: Cause): string => `${gameId} ${cause}`;

export class Sender {
  readonly #context: SenderContext;
  readonly #indexer: Indexer;
  /** Calls that failed: when to try each again, and how often it has reverted on chain. */
  readonly #deferred = new Map<string, { until: number; reverts: number }>();
  #epoch = 0;
  /** Since when every look has found this nonce spent. */
  #spent: { nonce: number; since: number } | undefined;
  #lastBroadcast: { hash: Hex; at: number; funded: boolean } | undefined;
  #alarm = new AbortController();

  constructor(context: SenderContext, indexer: Indexer) {
    this.#context = context;
    this.#indexer = indexer;
    indexer.on("synced", (_, changed) => changed && !this.#lastBroadcast && this.wake());
  }

  /** There may be new work. */
  wake(): void {
    this.#alarm.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.wake());
    for (let complaint = ""; !signal.aborted;) {
      this.#alarm = new AbortController();
      try {
        const pause = await this.#step();
        complaint = "";
        await (pause > 0 ? sleep(pause, this.#alarm.signal).catch(() => {}) : setImmediate());
      } catch (error) {
        if (signal.aborted) return;
        if (explain(error) !== complaint) this.#context.log.warn({ reason: explain(error) }, "the sender is held up");
        complaint = explain(error);
        await sleep(this.#context.chain.network.blockMs, signal).catch(() => {});
      }
    }
  }

  /** Does one thing, and says how long to wait before the next. */
  async #step(): Promise<number> {
    const { store, chain, operator } = this.#context;
    if (this.#indexer.syncedAt === 0) return IDLE_MS;
    const { cursor, inFlight, resolved, calls } = await store.read(async (db) => {
      const cursor = await readCursor(db);
      const inFlight = await readInFlight(db, operator.address);
      const mayDecide = inFlight.length === 0 && cursor.whole && cursor.operator === operator.address;
      return {
        cursor,
        inFlight,
        resolved: await lastResolvedNonce(db, operator.address),
        calls: mayDecide ? await readCallsDue(db, cursor) : undefined,
      };
    });
    // What failed on one fork says nothing about the next.
    if (cursor.epoch !== this.#epoch) this.#deferred.clear();
    this.#epoch = cursor.epoch;
    const noncesSpentBy = ({ head }: Cursor): Promise<number> =>
      chain.client.getTransactionCount({ address: operator.address, blockHash: head.hash });

    const [first] = inFlight;
    if (first) {
      await this.#broadcast(first);
      const latest = await this.#indexer.refresh();
      const spent = await noncesSpentBy(latest);
      if (spent > first.nonce) return this.#resolve(first, latest);
      this.#spent = undefined;
      if (spent === first.nonce) return this.#wait(first, latest);
      await reopen(this.#context, spent, latest);
      return chain.network.blockMs;
    }
    this.#lastBroadcast = undefined;

    const call = calls && this.#choose(calls);
    if (!call) return IDLE_MS;
    if (
      Date.now() - this.#indexer.syncedAt > RECENT_MS &&
      (await this.#indexer.refresh()).tip.serial !== cursor.tip.serial
    )
      return 0;
    const latest = await store.read(readCursor);
    if (!latest.whole) return chain.network.blockMs;
    const nonce = await noncesSpentBy(latest);
    if (nonce <= resolved) {
      await reopen(this.#context, nonce, latest);
      return chain.network.blockMs;
    }
    if ((await commitTo(this.#context, call, latest, nonce)) === "failed") this.#defer(call, 0);
    return 0;
  }

  /** The most urgent call that has not just failed, so that one which never can succeed holds up no other. */
  #choose(calls: Call[]): Call | undefined {
    const due = new Set(calls.map(keyOf));
    for (const key of this.#deferred.keys()) if (!due.has(key)) this.#deferred.delete(key);
    return calls.find((call) => (this.#deferred.get(keyOf(call))?.until ?? 0) <= Date.now());
  }

  /** A revert on chain costs gas, so each one after the first doubles the pause. */
  #defer(call: Cause, newReverts: number): void {
    const reverts = (this.#deferred.get(keyOf(call))?.reverts ?? 0) + newReverts;
    const retryMs = this.#context.chain.network.name === "local" ? 10_000 : 60_000;
    const pause = newReverts === 0 ? retryMs : retryMs * (2 ** Math.min(reverts - 1, 6) - 1);
    this.#deferred.set(keyOf(call), { until: Date.now() + pause, reverts });
  }

  async #broadcast(transaction: InFlight): Promise<void> {
    const { hash } = latestAttempt(transaction);
    if (this.#lastBroadcast?.hash === hash && Date.now() - this.#lastBroadcast.at < REBROADCAST_MS) return;
    this.#lastBroadcast = { hash, at: Date.now(), funded: await broadcast(this.#context, transaction) };
  }

  async #resolve(transaction: InFlight, cursor: Cursor): Promise<number> {
    if (this.#spent?.nonce !== transaction.nonce) this.#spent = { nonce: transaction.nonce, since: Date.now() };
    const overdue = this.#indexer.syncedAt - this.#spent.since > DISPLACED_MS;
    const result = await resolve(this.#context, transaction, cursor, overdue);
    if (!result) return this.#context.chain.network.blockMs;
    if (result === "reverted") this.#defer(transaction, 1);
    this.#lastBroadcast = this.#spent = undefined;
    return 0;
  }

  async #wait(transaction: InFlight, cursor: Cursor): Promise<number> {
    const attempt = latestAttempt(transaction);
    // Higher fees would only raise the balance that an unfunded operator needs.
    const stuck = this.#lastBroadcast?.funded && isStuck(attempt, cursor.head.number, Date.now());
    if (stuck && (await replace(this.#context, transaction, cursor))) return 0;
    // The longer it has waited, the less often it is looked for.
    return Math.min(
      Math.max((Date.now() - attempt.signedAt) / 10, this.#context.chain.network.blockMs),
      REBROADCAST_MS,
    );
  }
}
