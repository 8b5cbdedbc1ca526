// The loop around the sender's plan: read the situation, ask the plan, do what it says.
import { setImmediate } from "node:timers/promises";
import type { Call } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { readCursor } from "../store/cursor.ts";
import { lastResolvedNonce, readInFlight } from "../store/transactions.ts";
import { commitTo } from "./commit.ts";
import type { SenderContext } from "./context.ts";
import { readCallsDue } from "./due.ts";
import { broadcast, fill, reopen, replace, resolve } from "./follow.ts";
import { SignerError } from "./key.ts";
import { Pacing } from "./pacing.ts";
import { type Action, type ChainView, IDLE_MS, plan, type Stored } from "./plan.ts";
import { type HoldUp, operatorUnfunded, providerFailed, reportHoldUp, SIGNER_FAILED } from "./problems.ts";

/** The pause before a call that reverts in simulation is tried again. */
const RETRY_MS = 60_000;
const LOCAL_RETRY_MS = 10_000;

/** Nodes often lag for a moment, so the games are told of a chain that cannot be read only after this long. */
const BLIND_MS = 3_000;

/** After a step that throws, the pause doubles up to this. */
const LONGEST_PAUSE_MS = 2_000;

/** How often the log repeats one reason for a hold-up. */
const REMIND_MS = 60_000;

export class Sender {
  readonly #context: SenderContext;
  readonly #indexer: Indexer;
  readonly #pacing: Pacing;
  #view: ChainView | undefined;
  /** Since when every look at the chain has failed. */
  #blindSince: number | undefined;
  #complaint: { reason: string; at: number } | undefined;
  #isIdle = true;
  #alarm = new AbortController();

  constructor(context: SenderContext, indexer: Indexer) {
    this.#context = context;
    this.#indexer = indexer;
    this.#pacing = new Pacing(context.chain.network.name === "local" ? LOCAL_RETRY_MS : RETRY_MS);
    // With a transaction in flight, the sender's own looks move the index, and each would wake it for the next.
    indexer.on("synced", (_, changed) => changed && this.#isIdle && this.wake());
  }

  /** There may be new work. */
  wake(): void {
    this.#alarm.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { chain, clock } = this.#context;
    signal.addEventListener("abort", () => this.wake());
    let failures = 0;
    while (!signal.aborted) {
      this.#alarm = new AbortController();
      try {
        const pauseMs = await this.#step();
        failures = 0;
        await (pauseMs > 0 ? clock.sleep(pauseMs, this.#alarm.signal).catch(() => {}) : setImmediate());
      } catch (error) {
        if (signal.aborted) return;
        this.#complain(explain(error));
        const pauseMs = Math.min(chain.network.blockMs * 2 ** failures++, LONGEST_PAUSE_MS);
        await clock.sleep(pauseMs, signal).catch(() => {});
      }
    }
  }

  #complain(reason: string): void {
    const { clock, log } = this.#context;
    if (reason === this.#complaint?.reason && clock.now() - this.#complaint.at < REMIND_MS) return;
    this.#complaint = { reason, at: clock.now() };
    log.warn({ reason }, "the sender is held up");
  }

  /** Does one thing, and says how long to wait before the next. */
  async #step(): Promise<number> {
    const { chain, operator, clock } = this.#context;
    if (this.#indexer.syncedAt === 0) return IDLE_MS;

    const view = this.#view;
    this.#view = undefined;
    const stored = await this.#readStored();
    const action = plan({
      view,
      stored,
      pacing: this.#pacing,
      keyRetryAt: operator.retryAt,
      blockMs: chain.network.blockMs,
      now: clock.now(),
    });
    try {
      const hasChanged = await this.#perform(action, stored);
      return hasChanged ? 0 : (action.orWaitMs ?? 0);
    } catch (error) {
      if (error instanceof SignerError) await this.#tellAll(SIGNER_FAILED);
      throw error;
    }
  }

  #readStored(): Promise<Stored> {
    const { store, operator } = this.#context;
    return store.read(async (db) => {
      const cursor = await readCursor(db);
      const inFlight = await readInFlight(db, operator.address);
      this.#isIdle = inFlight.length === 0;
      const mayDecide = this.#isIdle && cursor.whole && cursor.operator === operator.address;
      const due = mayDecide ? await readCallsDue(db, cursor) : [];
      this.#pacing.enterEpoch(cursor.epoch);
      if (mayDecide) this.#pacing.keepOnly(due);
      return { inFlight, due, lastResolvedNonce: await lastResolvedNonce(db, operator.address) };
    });
  }

  /** Returns whether anything has changed, so that there may be more to do at once. */
  async #perform(action: Action, stored: Stored): Promise<boolean> {
    const context = this.#context;
    const pacing = this.#pacing;
    const { chain, operator, clock } = context;
    switch (action.kind) {
      case "wait":
        return false;
      case "look":
        return this.#look(action.oldestHeadMs, stored);
      case "commit":
        await this.#commit(action.call, action.view);
        return true;
      case "broadcast":
        pacing.lastBroadcast = await broadcast(context, action.transaction);
        return true;
      case "report": {
        const { kind, words } = action.refusal;
        await this.#tellAll(kind === "unfunded" ? operatorUnfunded(operator.address) : providerFailed(words));
        pacing.lastBroadcast &&= { ...pacing.lastBroadcast, isReported: true };
        // Nothing on chain has changed. With a slow provider, another look would never get past the next broadcast.
        this.#view = action.view;
        return true;
      }
      case "replace":
        return replace(context, action.transaction, action.view.cursor);
      case "resolve": {
        const result = await resolve(context, action.transaction, action.view.cursor, action.isOverdue);
        if (!result) return false;
        if (result === "reverted") pacing.reverted(action.transaction, clock.now());
        pacing.lastBroadcast = undefined;
        pacing.sawSpent(undefined, clock.now());
        return true;
      }
      case "reopen":
        return reopen(context, action.view);
      case "fill":
        return fill(context, action.view);
      case "testKey":
        await operator.test(chain.network.chainId);
        return true;
    }
  }

  async #look(oldestHeadMs: number, { inFlight: [first] }: Stored): Promise<boolean> {
    const { clock } = this.#context;
    try {
      this.#view = await this.#readChain(oldestHeadMs);
      this.#blindSince = undefined;
    } catch (error) {
      this.#blindSince ??= clock.now();
      const hasLasted = clock.now() - this.#blindSince >= BLIND_MS;
      if (chainErrorOf(error) && hasLasted) await this.#tellAll(providerFailed(explain(error)));
      throw error;
    }
    if (!this.#view) return false;
    const isSpent = first && first.nonce < this.#view.noncesSpent;
    this.#pacing.sawSpent(isSpent ? first.nonce : undefined, clock.now());
    return true;
  }

  async #readChain(oldestHeadMs: number): Promise<ChainView | undefined> {
    const { chain, store, operator, clock } = this.#context;
    const readAt = clock.now();
    const isRecent = this.#indexer.ageMs() < oldestHeadMs;
    const cursor = await (isRecent ? store.read(readCursor) : this.#indexer.refresh());
    if (!cursor.whole) return undefined;
    const noncesSpent = await chain.client.getTransactionCount({
      address: operator.address,
      blockHash: cursor.head.hash,
    });
    return { cursor, noncesSpent, readAt };
  }

  async #commit(call: Call, view: ChainView): Promise<void> {
    const { clock } = this.#context;
    try {
      if ((await commitTo(this.#context, call, view)) !== "reverts") return;
    } catch (error) {
      if (!chainErrorOf(error)) throw error;
      // The providers may object to this call alone, so the others get their turn.
      this.#pacing.unanswered(call, clock.now());
      const isThis = ({ gameId, cause }: Call): boolean => gameId === call.gameId && cause === call.cause;
      await reportHoldUp(this.#context, providerFailed(explain(error)), isThis);
      throw error;
    }
    this.#pacing.failedSimulation(call, clock.now());
    // These name deposits that the index holds, so a revert may mean that it has missed a refund.
    if (call.kind === "refund" || call.kind === "lock") await this.#indexer.mend(call.args[0]);
  }

  /** A call that is deferred has a problem of its own, which stays. */
  #tellAll(holdUp: HoldUp): Promise<void> {
    const now = this.#context.clock.now();
    return reportHoldUp(this.#context, holdUp, (call) => !this.#pacing.isDeferred(call, now));
  }
}
