// From calls that are due to a quote for those that would succeed. The others are put off, and their games told why.
import { toHex } from "viem";
import { type Call, isSameCall } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { type Block, findBlock } from "../rpc/blocks.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { findReverted } from "../store/transactions.ts";
import { readPurse, type SenderContext } from "./context.ts";
import { withFreeLanes } from "./lanes.ts";
import type { Pacing } from "./pacing.ts";
import { DEPOSIT_MISSING, providerFailed, recordRevert, reportHoldUp } from "./problems.ts";
import type { Estimate, Purse, Quote, Quotes } from "./quotes.ts";
import { simulate } from "./simulate.ts";
import type { Stored } from "./situation.ts";

/** In a burst, one reading of the purse serves this long. */
const PURSE_MS = 1_000;

export class Quoter {
  readonly #context: SenderContext;
  readonly #indexer: Indexer;
  readonly #pacing: Pacing;
  readonly #quotes: Quotes;
  #last: { purse: Purse; at: number } | undefined;
  #reading: Promise<Purse> | undefined;

  constructor(context: SenderContext, indexer: Indexer, pacing: Pacing, quotes: Quotes) {
    this.#context = context;
    this.#indexer = indexer;
    this.#pacing = pacing;
    this.#quotes = quotes;
  }

  /** Returns why some calls got no answer, if so. */
  quote(calls: Call[], { cursor, inFlight }: Stored): Promise<unknown> {
    const { store, clock } = this.#context;
    return this.#asking(calls, async (quote) => {
      const [results, purse, retries] = await Promise.all([
        // At "latest", a lagging node would miss a deposit, and fail a lock that is sound.
        simulate(this.#context, calls, toHex(cursor.head.number)),
        this.#readPurse(inFlight.length > 0),
        store.read((db) => findReverted(db, calls)),
      ]).catch(async (error: unknown) => {
        if (chainErrorOf(error)) await this.#putOff(calls, error);
        throw error;
      });

      const reverts = results.filter((result) => "revert" in result);
      // A second try may pass only because a reorg has undone the first, which will then be mined again.
      const suspects = [...retries, ...reverts.map(({ call }) => call).filter(({ gameId }) => gameId !== null)];
      const isInDoubt = suspects.length > 0 && !(await this.#isOnChain(cursor.head));
      const doubted = new Set(isInDoubt ? suspects : []);
      for (const call of doubted) this.#pacing.unanswered(call, clock.now());

      for (const { call, revert } of reverts) if (!doubted.has(call)) await this.#reverts(call, revert, cursor);
      const unanswered = results.filter((result) => "silence" in result);
      const silence = unanswered[0]?.silence;
      if (silence)
        await this.#putOff(
          unanswered.map(({ call }) => call),
          silence,
        );
      const estimates = results.filter((result) => "gas" in result);
      const trusted = estimates.filter(({ call }) => !doubted.has(call));
      this.#quotes.answer(quote, trusted, purse, clock.now());
      if (isInDoubt) await this.#indexer.refresh();
      return silence;
    });
  }

  /**
   * Quotes calls that are about to be due. It does not wait for the index, so a failure means nothing. Returns those
   * that pass on a chain which still holds `head`, the index's. After a reorg, what they were derived from may be false.
   */
  quoteAhead(wanted: Call[], head: Block): Promise<Call[]> {
    const { chain, clock } = this.#context;
    const calls = withFreeLanes(wanted, []);
    return this.#asking(calls, async (quote) => {
      const [results, purse, latest, isOnChain] = await Promise.all([
        simulate(this.#context, calls, "latest"),
        this.#readPurse(false),
        findBlock(chain, "latest"),
        this.#isOnChain(head),
      ]);
      if (!latest || !isOnChain) return [];
      const estimates = results.filter((result) => "gas" in result);
      this.#quotes.answer(quote, estimates, { ...purse, baseFee: BigInt(latest.baseFee) }, clock.now());
      return estimates.map(({ call }) => call);
    });
  }

  /** Makes a quote of a simulation that is under way elsewhere. It takes the place of none. */
  async adopt(tried: Call[], passing: Promise<Estimate[]>, isBusy: boolean): Promise<void> {
    const { clock } = this.#context;
    const calls = tried.filter((call) => !this.#quotes.isTaken(call, clock.now()));
    if (calls.length === 0) return;
    await this.#asking(calls, async (quote) => {
      const [passed, purse] = await Promise.all([passing, this.#readPurse(isBusy)]);
      const estimates = passed.filter(({ call }) => calls.includes(call));
      this.#quotes.answer(quote, estimates, purse, clock.now());
    });
  }

  /** However `work` ends, the calls are not awaited after it. */
  async #asking<Value>(calls: Call[], work: (quote: Quote) => Promise<Value>): Promise<Value> {
    const quote = this.#quotes.ask(calls, this.#context.clock.now());
    try {
      return await work(quote);
    } finally {
      this.#quotes.giveUp(quote);
    }
  }

  /** Those who ask while it is being read share the answer. */
  async #readPurse(mayReuse: boolean): Promise<Purse> {
    const at = this.#context.clock.now();
    if (mayReuse && this.#last && at - this.#last.at < PURSE_MS) return this.#last.purse;
    this.#reading ??= readPurse(this.#context)
      .then((purse) => (this.#last = { purse, at }).purse)
      .finally(() => (this.#reading = undefined));
    return this.#reading;
  }

  /** The providers may object to these calls alone, so the others get their turn. */
  async #putOff(calls: Call[], silence: unknown): Promise<void> {
    for (const call of calls) this.#pacing.unanswered(call, this.#context.clock.now());
    const isAmongThem = (due: Call): boolean => calls.some((call) => isSameCall(call, due));
    await reportHoldUp(this.#context, providerFailed(explain(silence)), isAmongThem);
  }

  /** A simulation names its block by number. After a reorg that the index has not seen, it says nothing of the call. */
  async #isOnChain({ number, hash }: Block): Promise<boolean> {
    return (await findBlock(this.#context.chain, number))?.hash === hash;
  }

  async #reverts(call: Call, revert: unknown, seen: Stored["cursor"]): Promise<void> {
    const { clock } = this.#context;
    const code = await recordRevert(
      this.#context,
      { call, revert, mayWait: this.#pacing.mayWait(call, clock.now()) },
      seen,
    );
    if (code === undefined) return;
    if (code === DEPOSIT_MISSING) return this.#pacing.waits(call, clock.now());
    this.#pacing.failedSimulation(call, clock.now());
    // These name deposits that the index holds, so a revert may mean that it has missed a refund.
    if (call.kind === "refund" || call.kind === "lock") await this.#indexer.mend(call.args[0]);
  }
}
