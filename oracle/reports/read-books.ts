import { pino } from "pino";
import type { Address } from "viem";
import { readSetup } from "../escrow/contract.ts";
import { Indexer } from "../indexer/indexer.ts";
import type { Chain } from "../rpc/connection.ts";
import { outlastLag } from "../rpc/lag.ts";
import { openStore } from "../store/store.ts";
import type { Lists } from "./lists.ts";
import { buildReport, type Period, type Report } from "./report.ts";
import type { ReportSource } from "./source.ts";

export interface BooksOptions extends Pick<ReportSource, "onProgress"> {
  escrow: Address;
  /** A SQLite file, or a `postgres://` URL. */
  database: string;
  period: Period;
}

/**
 * Syncs the index first, as any replica may, so it makes no difference whether the oracle is running.
 * The lists can be read only during `print`, after which the database is closed.
 */
export async function readBooks(
  chain: Chain,
  { escrow, database, period, onProgress }: BooksOptions,
  print: (books: Report) => Promise<void>,
): Promise<Omit<Report, keyof Lists>> {
  const { token } = await readSetup({ client: chain.client, address: escrow });
  const store = await openStore(database, { chainId: chain.network.chainId, escrow });
  try {
    const { signal } = new AbortController();
    const indexer = new Indexer({ chain, escrow, store, ruleSets: [], log: pino({ level: "silent" }), signal });
    // The oracle may have indexed a block that this provider's node does not have yet.
    const sync = (): Promise<unknown> => outlastLag(() => indexer.refresh());
    await sync();
    // The first pass may be long, and end at a head that the node has pruned meanwhile.
    await sync();
    const build = (): Promise<Report> => buildReport({ chain, store, escrow, token, onProgress }, period);
    let books = await build();
    // A refund that the index has missed looks just like a shortfall.
    const wasMended = books.reconciliation.surplus < 0n && (await indexer.mend());
    if (wasMended) books = await build();
    await print(books);
    return books;
  } finally {
    await store.close();
  }
}
