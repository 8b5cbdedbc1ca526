// The loop around the sender's plan: read the situation, ask the plan, start what it says.
import { setImmediate } from "node:timers/promises";
import type { Call } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { Alarm } from "../protocol/alarm.ts";
import { readCursor } from "../store/cursor.ts";
import { nextNonceOf, type Queue, readQueue } from "../store/transactions.ts";
import type { SenderContext } from "./context.ts";
import { readCallsDue } from "./due.ts";
import { Jobs } from "./jobs.ts";
import { type Job, Performer } from "./performer.ts";
import { IDLE_MS, plan } from "./plan.ts";
import { roomIn } from "./plan-starting.ts";
import type { Stored } from "./situation.ts";

export class Sender {
  readonly #context: SenderContext;
  readonly #signal: AbortSignal;
  readonly #alarm: Alarm;
  readonly #jobs: Jobs<Job>;
  readonly #performer: Performer;
  /** The index's epoch, as of the last plan. */
  #epoch: number | undefined;
  #syncedAt = 0;
  /** As of the last plan. */
  #queue: Queue = { inFlight: [], lastOutcome: undefined };

  constructor(context: SenderContext, indexer: Indexer, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
    this.#alarm = new Alarm(context.clock, signal);
    this.#jobs = new Jobs(context, signal, () => this.wake());
    this.#performer = new Performer(context, indexer, this.#jobs);
    indexer.on("synced", (_, changed) => {
      this.#syncedAt = context.clock.now();
      if (changed) this.wake();
    });
  }

  /** There may be new work. */
  wake(): void {
    this.#alarm.ring();
  }

  /** Tries a call now, though it failed in its last simulation. */
  hurry(call: Call): void {
    this.#performer.pacing.resume(call);
    this.wake();
  }

  /** Runs until the signal aborts. */
  async run(): Promise<void> {
    while (!this.#signal.aborted) {
      const waitMs = await this.#step().catch((error: unknown) => {
        this.#jobs.complain(error);
        return IDLE_MS;
      });
      // An alarm that keeps ringing must not keep the thread from sockets and timers.
      await setImmediate();
      await this.#alarm.sleep(waitMs);
    }
    await this.#jobs.finish();
  }

  /** Starts all that can be done now, and says how long to wait before planning again. */
  async #step(): Promise<number> {
    const { chain, operator, maxFeePerGas, clock } = this.#context;
    if (this.#syncedAt === 0) return IDLE_MS;

    // A job that ends during the read may have written after it, so that job sits this plan out.
    const { busy } = this.#jobs;
    const stored = await this.#readStored(!busy.has("start"));
    this.#forgetOutdated(stored);
    const { quotes, flights, pacing } = this.#performer;
    const { actions, waitMs } = plan({
      stored,
      view: flights.view,
      quotes,
      flights,
      pacing,
      syncedAt: this.#syncedAt,
      keyRetryAt: operator.retryAt,
      maxFeePerGas,
      blockMs: chain.network.blockMs,
      now: clock.now(),
    });
    for (const action of actions) this.#performer.start(action, stored, busy);
    return waitMs;
  }

  #readStored(isFreeToStart: boolean): Promise<Stored> {
    const { store, operator, clock } = this.#context;
    const { flights, pacing } = this.#performer;
    return store.read(async (db) => {
      const cursor = await readCursor(db);
      const { inFlight, lastOutcome } = await readQueue(db, operator.address);
      const queue = { inFlight: inFlight.map((one) => flights.inOwnTime(one, clock.now())), lastOutcome };
      const hasRoom = roomIn({ stored: queue, view: flights.view, flights, now: clock.now() }) > 0;
      const mayStart = isFreeToStart && hasRoom && cursor.whole && cursor.operator === operator.address;
      const due = mayStart ? await readCallsDue(db, cursor) : [];
      if (mayStart) pacing.keepOnly(due);
      return { cursor, due, ...queue };
    });
  }

  #forgetOutdated({ cursor: { epoch }, inFlight, lastOutcome }: Stored): void {
    const { flights, pacing, quotes } = this.#performer;
    // A look that began before a reorg can end after the plan that first saw it.
    const oldestEpoch = Math.min(this.#epoch ?? epoch, flights.view?.cursor.epoch ?? epoch);
    if (oldestEpoch < epoch) flights.doubt(this.#context.clock.now());
    // Another replica's transaction can come and go between two plans, and then its lane is not known.
    const hasMissedOne = (lastOutcome?.nonce ?? -1) >= nextNonceOf(this.#queue);
    if (epoch !== this.#epoch || hasMissedOne) quotes.forgetAll();
    quotes.forgetLanesOf([...this.#queue.inFlight, ...inFlight]);
    quotes.forgetOld(this.#context.clock.now());
    this.#epoch = epoch;
    this.#queue = { inFlight, lastOutcome };
    pacing.enterEpoch(epoch);
    flights.forgetThrough(lastOutcome?.nonce ?? -1);
  }
}
