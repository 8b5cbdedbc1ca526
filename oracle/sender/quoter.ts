// From calls that are due to a quote for those that would succeed. The others are put off, and their games told why.
import { toHex } from "viem";
import { type Call, isSameCall } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { type Block, findBlock } from "../rpc/blocks.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { findReverted } from "../store/transactions.ts";
import { readPurse, type SenderContext } from "./context.ts";
import type { Pacing } from "./pacing.ts";
import { DEPOSIT_MISSING, providerFailed, recordRevert, reportHoldUp } from "./problems.ts";
import type { Purse, Quotes } from "./quotes.ts";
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

  constructor(context: SenderContext, indexer: Indexer, pacing: Pacing, quotes: Quotes) {
    this.#context = context;
    this.#indexer = indexer;
    this.#pacing = pacing;
    this.#quotes = quotes;
  }

  /** Returns why some calls got no answer, if so. */
  async quote(calls: Call[], { cursor, inFlight }: Stored): Promise<unknown> {
    const { store, clock } = this.#context;
    const quote = this.#quotes.ask(calls, clock.now());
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
  }

  async #readPurse(mayReuse: boolean): Promise<Purse> {
    const at = this.#context.clock.now();
    if (mayReuse && this.#last && at - this.#last.at < PURSE_MS) return this.#last.purse;
    const purse = await readPurse(this.#context);
    this.#last = { purse, at };
    return purse;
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
