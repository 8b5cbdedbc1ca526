// The escrow's history, a page at a time, so that a report's memory does not grow with it.
import type { EscrowEvent } from "../games/ledger.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import { lastCallBeside, readEvents } from "../store/events.ts";
import { type NotedCall, readNotedCalls } from "../store/spending.ts";
import type { Db, Store } from "../store/store.ts";
import type { Moment, Stretch } from "./gaps.ts";

export const RECOVERING = "The index is recovering from a reorg. Try again.";

/** A page has about this many calls, and always whole blocks. */
const CALLS_PER_PAGE = 1_000;

/** Enough to read a page again, and to know that it is the same. */
export interface Heading extends Stretch {
  after: number;
  through: number;
  fingerprint: string;
}

export interface Page {
  heading: Heading;
  events: EscrowEvent[];
}

/** A transaction's first event, with the sender's note where it has one. */
export interface Transaction {
  event: EscrowEvent;
  note: NotedCall | undefined;
}

const momentAt = ({ blockNumber, timestamp }: Moment): Moment => ({ blockNumber, timestamp });

async function readPage(db: Db, after: number, through: number): Promise<Page> {
  const events = await readEvents(db, after, through);
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) throw new Error(RECOVERING);
  const fingerprint = `${events.length} ${last.blockHash}`;
  return { heading: { after, through, from: momentAt(first), to: momentAt(last), fingerprint }, events };
}

/** Those of a page, in order. */
export async function readTransactions(db: Db, { heading: { after, through }, events }: Page): Promise<Transaction[]> {
  const notes = new Map((await readNotedCalls(db, after, through)).map((note) => [note.hash, note]));
  const firsts = events.filter((event, i) => event.transactionHash !== events[i - 1]?.transactionHash);
  return firsts.map((event) => ({ event, note: notes.get(event.transactionHash) }));
}

/** All of the history up to the cursor's tip, oldest first. */
export async function* readPages(
  store: Store,
  { epoch, tip }: Cursor,
  calls = CALLS_PER_PAGE,
): AsyncGenerator<Page & { transactions: Transaction[] }> {
  for (let after = 0; after < tip.serial;) {
    const page = await store.read(async (db) => {
      // The index may have grown meanwhile, but only a rollback changes what it held.
      if ((await readCursor(db)).epoch !== epoch) throw new Error(RECOVERING);
      const through = after + calls < tip.serial ? await lastCallBeside(db, after + calls, tip.serial) : tip.serial;
      const page = await readPage(db, after, through);
      return { ...page, transactions: await readTransactions(db, page) };
    });
    after = page.heading.through;
    yield page;
  }
}

/** A reorg of later blocks does no harm here, so a long report of the past outlives one. */
export async function readAgain(db: Db, { after, through, fingerprint }: Heading): Promise<Page> {
  const page = await readPage(db, after, through);
  if (page.heading.fingerprint !== fingerprint) throw new Error(RECOVERING);
  return page;
}

const ROWS_PER_PAGE = 500;

/** For a list that is in memory, so that its printed form never is all at once. */
export function* inPages<Row>(rows: Row[]): Generator<Row[]> {
  for (let i = 0; i < rows.length; i += ROWS_PER_PAGE) yield rows.slice(i, i + ROWS_PER_PAGE);
}
