// From calls that are due to a quote for those that would succeed. The others are put off, and their games told why.
import { toHex } from "viem";
import { type Call, isSameCall } from "../games/work.ts";
import type { Indexer } from "../indexer/indexer.ts";
import { type Block, findBlock } from "../rpc/blocks.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { readPurse, type SenderContext } from "./context.ts";
import { withFreeLanes } from "./lanes.ts";
import type { Pacing } from "./pacing.ts";
import { DEPOSIT_MISSING, providerFailed, recordRevert, reportHoldUp } from "./problems.ts";
import { simulate, type Simulated } from "./simulate.ts";
import type { Purse, Quote, Stored } from "./situation.ts";

/** In a burst, one reading of the purse serves this long. */
const PURSE_MS = 1_000;

/** Calls that are simulated ahead are due within this time, or their messages were refused. */
const AHEAD_MS = 500;

export class Quoter {
  readonly #context: SenderContext;
  readonly #indexer: Indexer;
  readonly #pacing: Pacing;
  #last: { purse: Purse; at: number } | undefined;

  constructor(context: SenderContext, indexer: Indexer, pacing: Pacing) {
    this.#context = context;
    this.#indexer = indexer;
    this.#pacing = pacing;
  }

  /** `silence` is why some calls got no answer, if so. */
  async quote(calls: Call[], { cursor, inFlight }: Stored): Promise<{ quote: Quote; silence: unknown }> {
    // At "latest", a lagging node would miss a deposit, and fail a lock that is sound.
    const simulating = simulate(this.#context, calls, toHex(cursor.head.number));
    const [results, purse] = await Promise.all([simulating, this.#readPurse(inFlight.length > 0)]).catch(
      async (error: unknown) => {
        if (chainErrorOf(error)) await this.#putOff(calls, error);
        throw error;
      },
    );

    const reverts = results.filter((result) => "revert" in result);
    // A second try may pass only because a reorg has undone the first, which will then be mined again.
    const isRetry = calls.some((call) => this.#pacing.hasReverted(call));
    const isInDoubt = isRetry || reverts.some(({ call }) => call.gameId !== null);
    if (isInDoubt && !(await this.#isOnChain(cursor.head))) await this.#indexer.refresh();
    else for (const { call, revert } of reverts) await this.#reverts(call, revert, cursor);
    const unanswered = results.filter((result) => "silence" in result);
    const silence = unanswered[0]?.silence;
    if (silence)
      await this.#putOff(
        unanswered.map(({ call }) => call),
        silence,
      );
    return { quote: this.#quoteOf(results, purse, cursor.epoch), silence };
  }

  /** A quote for calls that are about to be due. It does not wait for the index, so a failure means nothing. */
  async quoteAhead(calls: Call[], epoch: number): Promise<Quote | undefined> {
    const simulating = simulate(this.#context, withFreeLanes(calls, []), "latest");
    const answers = await Promise.all([simulating, this.#readPurse(false)]).catch((error: unknown) => {
      if (!chainErrorOf(error)) throw error;
    });
    const quote = answers ? this.#quoteOf(...answers, epoch) : undefined;
    return quote?.estimates.length ? quote : undefined;
  }

  #quoteOf(results: Simulated[], purse: Purse, epoch: number): Quote {
    const estimates = results.filter((result) => "gas" in result);
    return { estimates, purse, epoch, receivedAt: this.#context.clock.now() };
  }

  async #readPurse(mayReuse: boolean): Promise<Purse> {
    const at = this.#context.clock.now();
    if (mayReuse && this.#last && at - this.#last.at < PURSE_MS) return this.#last.purse;
    this.#last = { purse: await readPurse(this.#context), at };
    return this.#last.purse;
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

/**
 * Another replica's messages can be stored a moment before ours. A quote for those, which were `asked`, must not lose
 * what was simulated ahead for ours. The whole is as old as its older part.
 */
export function withQuoteAhead(quote: Quote, asked: Call[], ahead: Quote | undefined): Quote {
  if (ahead?.epoch !== quote.epoch || quote.receivedAt - ahead.receivedAt > AHEAD_MS) return quote;
  const kept = ahead.estimates.filter(({ call }) => !asked.some((one) => isSameCall(one, call)));
  return { ...quote, estimates: [...quote.estimates, ...kept], receivedAt: ahead.receivedAt };
}
