// The loop around the sender's plan: read the situation, ask the plan, start what it says.
import { setImmediate } from "node:timers/promises";
import type { Call } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { readCursor } from "../store/cursor.ts";
import { type InFlight, readQueue } from "../store/transactions.ts";
import { broadcast } from "./broadcast.ts";
import { commit } from "./commit.ts";
import type { SenderContext } from "./context.ts";
import { readCallsDue } from "./due.ts";
import { Flights } from "./flights.ts";
import { Jobs } from "./jobs.ts";
import { SignerError } from "./key.ts";
import { Lookout } from "./look.ts";
import { isSameCause, Pacing } from "./pacing.ts";
import { type Action, IDLE_MS, plan } from "./plan.ts";
import { roomIn } from "./plan-starting.ts";
import { type HoldUp, holdUpOf, providerFailed, reportHoldUp, SIGNER_FAILED } from "./problems.ts";
import { Quoter } from "./quote.ts";
import { fill, reopen, replace } from "./repair.ts";
import { resolve } from "./resolve.ts";
import { type Quote, type Stored, waitingIn } from "./situation.ts";

/** The pause before a call that reverts in simulation is tried again. */
const RETRY_MS = 60_000;
const LOCAL_RETRY_MS = 10_000;

/** Nodes often lag for a moment, so the games are told of a chain that cannot be read only after this long. */
const BLIND_MS = 3_000;

/** The pause after a try to raise fees that the ceiling or the balance did not allow. */
const CEILING_MS = 3_000;

/** Approvals this close together are a burst. */
const BURST_MS = 1_000;

/** How often the log repeats one reason for a hold-up. */
const REMIND_MS = 60_000;

/** The job that each action belongs to. Broadcasts belong to none, and never wait. */
const JOBS = {
  quote: "start",
  commit: "start",
  testKey: "start",
  look: "look",
  resolve: "record",
  reopen: "record",
  report: "report",
  replace: "repair",
  fill: "repair",
} as const;

type Job = (typeof JOBS)[keyof typeof JOBS];

export class Sender {
  readonly #context: SenderContext;
  readonly #pacing: Pacing;
  readonly #flights: Flights;
  readonly #quoter: Quoter;
  readonly #lookout: Lookout;
  readonly #jobs: Jobs<Job>;
  readonly #signal: AbortSignal;
  #stored: Stored | undefined;
  #quote: Quote | undefined;
  #syncedAt = 0;
  #expectedAt = 0;
  /** Since when every look at the chain has failed. */
  #blindSince: number | undefined;
  #complaint: { reason: string; at: number } | undefined;
  #alarm = new AbortController();

  constructor(context: SenderContext, indexer: Indexer, signal: AbortSignal) {
    const { chain, maxInFlight, clock } = context;
    this.#context = context;
    this.#signal = signal;
    this.#pacing = new Pacing(chain.network.name === "local" ? LOCAL_RETRY_MS : RETRY_MS);
    this.#flights = new Flights(maxInFlight, clock.now());
    this.#quoter = new Quoter(context, indexer, this.#pacing);
    this.#lookout = new Lookout(context, indexer);
    this.#jobs = new Jobs({
      clock,
      signal,
      firstPauseMs: chain.network.blockMs,
      onError: (error) => this.#complain(error),
      onEnd: () => this.wake(),
    });
    signal.addEventListener("abort", () => this.wake());
    indexer.on("synced", (_, changed) => {
      this.#syncedAt = clock.now();
      if (changed) this.wake();
    });
  }

  /** There may be new work. */
  wake(): void {
    this.#alarm.abort();
  }

  /** An approval is being checked. Its settlement is simulated meanwhile, so that it can leave as soon as that is stored. */
  expect(settlement: Call): void {
    const now = this.#context.clock.now();
    const epoch = this.#stored?.cursor.epoch;
    // In a burst, it is cheaper to wait and simulate them together.
    if (epoch === undefined || now - this.#expectedAt < BURST_MS) return;
    this.#expectedAt = now;
    this.#jobs.start("start", async () => {
      this.#quote = (await this.#quoter.quoteAhead(settlement, epoch)) ?? this.#quote;
      return 0;
    });
  }

  /** Runs until the signal aborts. */
  async run(): Promise<void> {
    while (!this.#signal.aborted) {
      this.#alarm = new AbortController();
      const waitMs = await this.#step().catch((error: unknown) => {
        this.#complain(error);
        return IDLE_MS;
      });
      await this.#context.clock.sleep(waitMs, this.#alarm.signal).catch(() => setImmediate());
    }
    await this.#jobs.finish();
  }

  #complain(error: unknown): void {
    const { clock, log } = this.#context;
    const reason = explain(error);
    const isRepeat = reason === this.#complaint?.reason && clock.now() - this.#complaint.at < REMIND_MS;
    if (isRepeat || this.#signal.aborted) return;
    this.#complaint = { reason, at: clock.now() };
    log.warn({ reason }, "the sender is held up");
  }

  /** Starts all that can be done now, and says how long to wait before planning again. */
  async #step(): Promise<number> {
    const { chain, operator, maxFeePerGas, clock } = this.#context;
    if (this.#syncedAt === 0) return IDLE_MS;

    // A job that ends during the read may have written after it, so that job sits this plan out.
    const { busy } = this.#jobs;
    const stored = await this.#readStored(!busy.has("start"));
    const { actions, waitMs } = plan({
      stored,
      view: this.#flights.view,
      quote: this.#quote,
      flights: this.#flights,
      pacing: this.#pacing,
      syncedAt: this.#syncedAt,
      keyRetryAt: operator.retryAt,
      maxFeePerGas,
      blockMs: chain.network.blockMs,
      now: clock.now(),
    });
    for (const action of actions) {
      if (action.kind === "broadcast") this.#broadcast(action.transactions, stored);
      else if (!busy.has(JOBS[action.kind])) this.#jobs.start(JOBS[action.kind], () => this.#try(action, stored));
    }
    return waitMs;
  }

  async #readStored(isFree: boolean): Promise<Stored> {
    const { store, operator, clock } = this.#context;
    const flights = this.#flights;
    const stored = await store.read(async (db) => {
      const cursor = await readCursor(db);
      const { inFlight, lastOutcome } = await readQueue(db, operator.address);
      const queue = { inFlight: inFlight.map((one) => flights.inOwnTime(one, clock.now())), lastOutcome };
      const hasRoom = roomIn({ stored: queue, view: flights.view, flights, now: clock.now() }) > 0;
      const mayStart = isFree && hasRoom && cursor.whole && cursor.operator === operator.address;
      const due = mayStart ? await readCallsDue(db, cursor) : [];
      if (mayStart) this.#pacing.keepOnly(due);
      return { cursor, due, ...queue };
    });
    const { epoch } = stored.cursor;
    const epochs = [this.#stored?.cursor.epoch, flights.view?.cursor.epoch];
    if (epochs.some((seen = epoch) => seen < epoch)) flights.doubt(clock.now());
    this.#pacing.enterEpoch(epoch);
    flights.forgetThrough(stored.lastOutcome?.nonce ?? -1);
    return (this.#stored = stored);
  }

  async #try(action: Exclude<Action, { kind: "broadcast" }>, stored: Stored): Promise<number> {
    try {
      return await this.#perform(action, stored);
    } catch (error) {
      // What is signed already needs the key again only if it is stuck.
      const unaffected = JOBS[action.kind] === "start" ? stored.inFlight : [];
      if (error instanceof SignerError) await this.#tell(SIGNER_FAILED, unaffected);
      throw error;
    }
  }

  /** Returns how long the action's job must rest. One that changed nothing would otherwise be asked for again at once. */
  async #perform(action: Exclude<Action, { kind: "broadcast" }>, stored: Stored): Promise<number> {
    const context = this.#context;
    const { chain, operator, clock } = context;
    const { blockMs, chainId } = chain.network;
    switch (action.kind) {
      case "look":
        await this.#look(stored);
        return 0;
      case "quote": {
        const { quote, silence } = await this.#quoter.quote(action.calls, stored);
        if (silence) this.#complain(silence);
        this.#quote = quote;
        return 0;
      }
      case "commit": {
        const started = await commit(context, action, stored);
        // A call that reverts on chain is soon due again, and must then be simulated again.
        if (started.length > 0) this.#quote = undefined;
        this.#broadcast(started, stored);
        return 0;
      }
      case "testKey":
        await operator.test(chainId);
        return 0;
      case "resolve": {
        const resolved = await resolve(context, action.transactions, action.view.cursor, action.overdueBelow);
        for (const { transaction, outcome } of resolved)
          if (outcome.result === "reverted") this.#pacing.reverted(transaction, clock.now());
        return resolved.length > 0 ? 0 : blockMs;
      }
      case "reopen":
        if (!(await reopen(context, action.view))) return blockMs;
        this.#flights.doubt(clock.now());
        return 0;
      case "report":
        await this.#tell(holdUpOf(action.refusal, operator.address));
        action.broadcast.isReported = true;
        return 0;
      case "replace": {
        const replaced = await replace(context, action.transactions, action.view, stored);
        this.#broadcast(replaced, stored);
        return replaced.length > 0 ? 0 : CEILING_MS;
      }
      case "fill":
        this.#broadcast(await fill(context, action.view), stored);
        return blockMs;
    }
  }

  #broadcast(transactions: InFlight[], stored: Stored): void {
    const [front] = waitingIn({ stored, view: this.#flights.view });
    const frontNonce = Math.min(front?.nonce ?? Infinity, transactions[0]?.nonce ?? Infinity);
    for (const transaction of transactions)
      this.#jobs.add(broadcast(this.#context, this.#flights, transaction, frontNonce));
  }

  async #look({ inFlight }: Stored): Promise<void> {
    const { clock } = this.#context;
    const startedAt = clock.now();
    try {
      const view = await this.#lookout.look(inFlight);
      if (view) this.#flights.saw(view, inFlight[0]?.nonce, clock.now());
      this.#blindSince = undefined;
    } catch (error) {
      this.#blindSince ??= clock.now();
      const hasLasted = clock.now() - this.#blindSince >= BLIND_MS;
      if (chainErrorOf(error) && hasLasted) await this.#tell(providerFailed(explain(error)));
      throw error;
    } finally {
      this.#flights.lastLook = { startedAt, endedAt: clock.now() };
    }
  }

  /** Tells every game that waits, except for `unaffected`. A call that is deferred has a problem of its own, which stays. */
  #tell(holdUp: HoldUp, unaffected: InFlight[] = []): Promise<void> {
    const now = this.#context.clock.now();
    const isHeldUp = (call: Call): boolean =>
      !this.#pacing.isDeferred(call, now) && !unaffected.some((transaction) => isSameCause(transaction, call));
    return reportHoldUp(this.#context, holdUp, isHeldUp);
  }
}
