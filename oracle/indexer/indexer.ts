// When to sync: on a slow beat while idle, and at once for whoever needs the index to be current.
import { EventEmitter } from "node:events";
import PQueue from "p-queue";
import { type Clock, SYSTEM_CLOCK } from "../protocol/time.ts";
import { findBlock } from "../rpc/blocks.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { LogWindow } from "../rpc/log-window.ts";
import { type Cursor, START } from "../store/cursor.ts";
import { updateStatuses } from "../store/feed-statuses.ts";
import { mend } from "./mend.ts";
import { Disputed, type FinalBlocks, sync, type SyncContext } from "./sync.ts";

/** Off `local`, a head older than this has stopped, or comes from a node that has. */
const STALLED_MS = 10_000;
const RETRY_MS = 1_000;

export class Indexer extends EventEmitter<{ synced: [cursor: Cursor, changed: boolean] }> {
  /** When the last pass that succeeded began, or 0. */
  syncedAt = 0;
  /** Why the last pass failed, or null. */
  failure: string | null = null;

  readonly #context: SyncContext;
  readonly #clock: Clock;
  #cursor = START;
  #startedAt = 0;
  #disputedAt: number | undefined;
  #finalityReadAt = 0;
  readonly #passes = new PQueue({ concurrency: 1 });
  /** The pass that has yet to begin. */
  #next: Promise<Cursor> | undefined;

  constructor(context: Omit<SyncContext, "window">, clock = SYSTEM_CLOCK) {
    super();
    this.#clock = clock;
    this.#context = { ...context, window: new LogWindow() };
  }

  /** Keeps the index near the head until the signal aborts. */
  async run(): Promise<void> {
    const { chain, signal } = this.#context;
    for (let failures = 0; !signal.aborted;) {
      const pause = Math.min(chain.network.pollMs, failures > 0 ? RETRY_MS * 2 ** (failures - 1) : Infinity);
      const wait = this.#startedAt + pause - this.#clock.now();
      if (wait > 0) await this.#clock.sleep(wait, signal).catch(() => {});
      else
        failures = await this.refresh().then(
          () => 0,
          () => failures + 1,
        );
    }
    await this.#passes.onIdle();
  }

  /**
   * Resolves once the index is whole as of a head that was read after this call. All who ask meanwhile share one
   * pass, and passes begin at least a block apart, so a flood of askers costs the provider no more than one does.
   */
  refresh(): Promise<Cursor> {
    this.#next ??= this.#passes.add(async () => {
      await this.#awaitNextBlock();
      this.#next = undefined;
      return this.#pass();
    });
    return this.#next;
  }

  /** Starts a pass unless one began in the last `ms`. It is for a reader who would like fresh news, but won't wait. */
  nudge(ms: number): void {
    if (this.#clock.now() - this.#startedAt > ms) this.refresh().catch(() => {});
  }

  /** How long ago the last pass that succeeded began. */
  ageMs(): number {
    return this.#clock.now() - this.syncedAt;
  }

  /** For how long the provider has lacked a call that the index has. Undefined once a pass succeeds. */
  disputedMs(): number | undefined {
    return this.#disputedAt === undefined ? undefined : this.#clock.now() - this.#disputedAt;
  }

  /** For a caller who finds that the contract disagrees with the index. Returns whether the index had lacked a log. */
  mend(gameId?: bigint): Promise<boolean> {
    return mend(this.#context, gameId);
  }

  async #awaitNextBlock(): Promise<void> {
    const wait = this.#startedAt + this.#context.chain.network.blockMs - this.#clock.now();
    if (wait > 0) await this.#clock.sleep(wait);
  }

  async #pass(): Promise<Cursor> {
    const { chain, store, ruleSets, log, signal } = this.#context;
    const startedAt = (this.#startedAt = this.#clock.now());
    let cursor: Cursor;
    try {
      // A database from before the feed has games under way. The feed takes them up before anything changes.
      if (this.syncedAt === 0) await store.write((db) => updateStatuses(db, ruleSets));
      cursor = await sync(this.#context, await this.#readFinality());
    } catch (error) {
      if (chainErrorOf(error)?.fault === "behind") chain.failOver();
      if (error instanceof Disputed) this.#disputedAt ??= startedAt;
      if (this.failure === null && !signal.aborted)
        log.warn({ reason: explain(error) }, "the index cannot follow the chain");
      this.failure = explain(error);
      throw error;
    }
    if (this.syncedAt === 0 || this.failure !== null)
      log.info({ block: cursor.head.number, calls: cursor.tip.serial }, "the index has caught up");
    if (chain.network.name !== "local" && startedAt - cursor.head.timestamp * 1000 > STALLED_MS) chain.failOver();

    const changed = cursor.version !== this.#cursor.version;
    [this.#cursor, this.syncedAt, this.failure] = [cursor, startedAt, null];
    this.#disputedAt = undefined;
    this.emit("synced", cursor, changed);
    return cursor;
  }

  /** Read every other beat, and only while some call is not final yet. A node without these tags finalizes nothing. */
  async #readFinality(): Promise<FinalBlocks | undefined> {
    const { chain } = this.#context;
    const allFinal = this.#cursor.whole && this.#cursor.tip.block <= this.#cursor.finalizedBlock;
    if (allFinal || this.#clock.now() - this.#finalityReadAt < 2 * chain.network.pollMs) return undefined;
    this.#finalityReadAt = this.#clock.now();
    const numberOf = (tag: "safe" | "finalized"): Promise<number> =>
      findBlock(chain, tag).then(
        (block) => block?.number ?? 0,
        () => 0,
      );
    const [safeBlock, finalizedBlock] = await Promise.all([numberOf("safe"), numberOf("finalized")]);
    return { safeBlock, finalizedBlock };
  }
}
