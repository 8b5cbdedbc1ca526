// A look at the chain: the index brought to the head, and how many nonces the operator had spent by then.
import type { Indexer } from "../indexer/indexer.ts";
import type { InFlight } from "../store/transactions.ts";
import type { SenderContext } from "./context.ts";
import type { ChainView } from "./flights.ts";

/** A count cannot change while the head does not. Nodes do miscount, so it is asked again this often all the same. */
const RECOUNT_MS = 1_000;

export class Lookout {
  readonly #context: SenderContext;
  readonly #indexer: Indexer;
  #last: { head: string; noncesSpent: number; at: number } | undefined;

  constructor(context: SenderContext, indexer: Indexer) {
    this.#context = context;
    this.#indexer = indexer;
  }

  async look([oldest]: InFlight[]): Promise<ChainView | undefined> {
    const { chain, operator, clock } = this.#context;
    const readAt = clock.now();
    const cursor = await this.#indexer.refresh();
    if (!cursor.whole) return undefined;

    const head = cursor.head.hash;
    const last = this.#last;
    const isUnchanged = last?.head === head && last.noncesSpent === oldest?.nonce && readAt - last.at < RECOUNT_MS;
    if (isUnchanged) return { cursor, noncesSpent: last.noncesSpent, readAt };

    const noncesSpent = await chain.client.getTransactionCount({ address: operator.address, blockHash: head });
    this.#last = { head, noncesSpent, at: readAt };
    return { cursor, noncesSpent, readAt };
  }
}
