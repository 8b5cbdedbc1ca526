// Carries out the actions of the sender's plan, and keeps what they learn for the next one.
import type { Call } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import type { InFlight } from "../store/transactions.ts";
import { broadcast } from "./broadcast.ts";
import { commit } from "./commit.ts";
import type { SenderContext } from "./context.ts";
import { Flights } from "./flights.ts";
import type { Jobs } from "./jobs.ts";
import { SignerError } from "./key.ts";
import { Lookout } from "./look.ts";
import { isSameCause, Pacing } from "./pacing.ts";
import type { Action } from "./plan.ts";
import { type HoldUp, holdUpOf, providerFailed, reportHoldUp, SIGNER_FAILED } from "./problems.ts";
import { Quoter } from "./quoter.ts";
import { Quotes } from "./quotes.ts";
import { fill, reopen, replace } from "./repair.ts";
import { resolve } from "./resolve.ts";
import { type Stored, unminedIn } from "./situation.ts";

/** The pause before a call that reverts in simulation is tried again. */
const RETRY_MS = 60_000;
const LOCAL_RETRY_MS = 10_000;

/** Nodes often lag for a moment, so the games are told of a chain that cannot be read only after this long. */
const BLIND_MS = 3_000;

/** The pause after a try to raise fees that the ceiling or the balance did not allow. */
const CEILING_MS = 3_000;

/** The job that each action belongs to. Broadcasts belong to none, and never wait. */
const JOBS = {
  quote: "quote",
  count: "count",
  commit: "start",
  testKey: "start",
  look: "look",
  resolve: "record",
  reopen: "record",
  report: "report",
  replace: "repair",
  fill: "repair",
} as const;

export type Job = (typeof JOBS)[keyof typeof JOBS];

type JobAction = Exclude<Action, { kind: "broadcast" }>;

export class Performer {
  readonly pacing: Pacing;
  readonly flights: Flights;
  readonly quotes = new Quotes();

  readonly #context: SenderContext;
  readonly #jobs: Jobs<Job>;
  readonly #quoter: Quoter;
  readonly #lookout: Lookout;
  /** Since when every look at the chain has failed. */
  #blindSince: number | undefined;

  constructor(context: SenderContext, indexer: Indexer, jobs: Jobs<Job>) {
    const { chain, maxInFlight, clock } = context;
    this.pacing = new Pacing(chain.network.name === "local" ? LOCAL_RETRY_MS : RETRY_MS);
    this.flights = new Flights(maxInFlight, clock.now());
    this.#context = context;
    this.#jobs = jobs;
    this.#quoter = new Quoter(context, indexer, this.pacing, this.quotes);
    this.#lookout = new Lookout(context, indexer);
  }

  /** Starts an action, unless its job is among those that were `busy` when `stored` was read. */
  start(action: Action, stored: Stored, busy: ReadonlySet<Job>): void {
    if (action.kind === "broadcast") return this.#broadcast(action.transactions, stored);
    const job = JOBS[action.kind];
    if (!busy.has(job)) this.#jobs.start(job, () => this.#try(action, stored));
  }

  async #try(action: JobAction, stored: Stored): Promise<number> {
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
  async #perform(action: JobAction, stored: Stored): Promise<number> {
    const context = this.#context;
    const { chain, operator, clock } = context;
    const { blockMs, chainId } = chain.network;
    switch (action.kind) {
      case "look":
        await this.#look(stored);
        return 0;
      case "count": {
        // A reorg puts another in its place, and so this answer is lost.
        const count = (this.flights.lastCount = { ...this.flights.lastCount, askedAt: clock.now() });
        count.noncesSpent = await chain.client.getTransactionCount({ address: operator.address });
        return 0;
      }
      case "quote": {
        const silence = await this.#quoter.quote(action.calls, stored);
        if (silence) this.#jobs.complain(silence);
        return 0;
      }
      case "commit": {
        const started = await commit(context, action, stored);
        // A call that reverts on chain is soon due again, and must then be simulated again.
        this.quotes.forgetLanesOf(started);
        this.#broadcast(started, stored);
        return 0;
      }
      case "testKey":
        await operator.test(chainId);
        return 0;
      case "resolve": {
        const resolved = await resolve(context, action.transactions, action.view.cursor, action.overdueBelow);
        for (const { transaction, outcome } of resolved)
          if (outcome.result === "reverted") this.pacing.reverted(transaction, clock.now());
        return resolved.length > 0 ? 0 : blockMs;
      }
      case "reopen":
        if (!(await reopen(context, action.view))) return blockMs;
        this.flights.doubt(clock.now());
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
    const [front] = unminedIn({ stored, view: this.flights.view, flights: this.flights });
    const frontNonce = Math.min(front?.nonce ?? Infinity, transactions[0]?.nonce ?? Infinity);
    for (const transaction of transactions)
      this.#jobs.add(broadcast(this.#context, this.flights, transaction, frontNonce));
  }

  async #look({ inFlight }: Stored): Promise<void> {
    const { clock } = this.#context;
    const startedAt = clock.now();
    try {
      const view = await this.#lookout.look(inFlight);
      if (view) this.flights.saw(view, inFlight[0]?.nonce, clock.now());
      this.#blindSince = undefined;
    } catch (error) {
      this.#blindSince ??= clock.now();
      const hasLasted = clock.now() - this.#blindSince >= BLIND_MS;
      if (chainErrorOf(error) && hasLasted) await this.#tell(providerFailed(explain(error)));
      throw error;
    } finally {
      this.flights.lastLook = { startedAt, endedAt: clock.now() };
    }
  }

  /** Tells every game that waits, except for `unaffected`. A call that is deferred has a problem of its own, which stays. */
  #tell(holdUp: HoldUp, unaffected: InFlight[] = []): Promise<void> {
    const now = this.#context.clock.now();
    const isHeldUp = (call: Call): boolean =>
      !this.pacing.isDeferred(call, now) && !unaffected.some((transaction) => isSameCause(transaction, call));
    return reportHoldUp(this.#context, holdUp, isHeldUp);
  }
}
