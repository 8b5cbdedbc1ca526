// A report's lists. Each is read from the store a page at a time, while it is printed.
import { entriesOf, type Entry } from "../games/books.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import type { Receipt } from "../protocol/receipt.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import { readReceipt } from "../store/receipts.ts";
import { readDeploymentCost } from "./deployment.ts";
import { type GameLine, gameLines, type Stride } from "./games.ts";
import { isIn, overlaps, type Span } from "./gaps.ts";
import type { CallCost, GasEntry, Tally } from "./gas.ts";
import { readEarnings } from "./house.ts";
import { type Heading, inPages, readAgain, readTransactions, RECOVERING } from "./pages.ts";
import type { Debt } from "./position.ts";
import { type Named, withNames } from "./seats.ts";
import type { ReportSource } from "./source.ts";

export interface Rows {
  entries: Named<Entry>[];
  gas: GasEntry[];
}

export interface Lists {
  /** The period's rows, oldest first. No block's rows are split between two pages. A list that is not wanted is empty. */
  readRows: (wanted: (keyof Rows)[]) => AsyncIterable<Rows>;
  /** Who is owed at the period's end, oldest first. */
  readOwed: () => AsyncIterable<Named<Debt>[]>;
  readGames: () => AsyncIterable<GameLine[]>;
  /** The operator's gas by call, and the deployment where another key paid for that. */
  readCalls: () => AsyncIterable<CallCost[]>;
  /** Those of the games that have a line. Each is as of now, since a receipt from an earlier status does not verify. */
  readReceipts: () => AsyncIterable<Receipt>;
}

/** What the first reading of the history has left. */
export interface Reading {
  span: Span;
  /** The period's last second, or the head's time where the period is not over. */
  closedAt: number;
  cursor: Cursor;
  headings: Heading[];
  tally: Tally;
  debts: Debt[];
  deployment: EscrowEvent | undefined;
}

export function listsOf({ chain, store, escrow, token, onProgress }: ReportSource, reading: Reading): Lists {
  const { span, closedAt, cursor, headings, tally, debts, deployment } = reading;

  async function* readRows(wanted: (keyof Rows)[]): AsyncGenerator<Rows> {
    const [withEntries, withGas] = [wanted.includes("entries"), wanted.includes("gas")];
    let afterBlock = -1;
    for (const heading of headings.filter((one) => overlaps(one, span))) {
      yield await store.read(async (db) => {
        const page = await readAgain(db, heading);
        const entries = withEntries ? await withNames(db, cursor, entriesOf(page.events).filter(isIn(span))) : [];
        const gas = withGas ? tally.entries(afterBlock, heading.to.blockNumber, await readTransactions(db, page)) : [];
        return { entries, gas };
      });
      afterBlock = heading.to.blockNumber;
      onProgress?.(`calls for the ${wanted.join(" and ")}`, heading.through, cursor.tip.serial);
    }
    // A call that reverted may come after the last event.
    if (withGas) yield { entries: [], gas: tally.entries(afterBlock, Infinity) };
  }

  async function* readOwed(): AsyncGenerator<Named<Debt>[]> {
    for (const page of inPages(debts)) yield await store.read((db) => withNames(db, cursor, page));
  }

  /** From the escrow's beginning, since a game of the period may have been opened before it. */
  async function* readStrides(): AsyncGenerator<Stride> {
    for (const heading of headings.filter(({ from }) => from.timestamp < span.end)) {
      yield await store.read(async (db) => {
        const page = await readAgain(db, heading);
        const inPeriod = page.events.filter(isIn(span));
        const costs = tally.entries(
          heading.from.blockNumber - 1,
          heading.to.blockNumber,
          await readTransactions(db, page),
        );
        return {
          events: page.events.filter(({ timestamp }) => timestamp < span.end),
          inPeriod,
          earnings: await readEarnings(db, cursor, inPeriod),
          successes: costs.filter(({ reverted }) => !reverted),
        };
      });
      onProgress?.("calls for the games", heading.through, cursor.tip.serial);
    }
  }

  function readGames(): AsyncGenerator<GameLine[]> {
    const reverts = tally.entries(-1, Infinity).filter(({ reverted }) => reverted);
    return gameLines(readStrides(), reverts, closedAt);
  }

  async function* readCalls(): AsyncGenerator<CallCost[]> {
    const calls = tally.byCall();
    const isPaidElsewhere = deployment && isIn(span)(deployment) && !calls.some(({ call }) => call === "deploy");
    yield isPaidElsewhere ? [await readDeploymentCost(chain, deployment), ...calls] : calls;
  }

  async function* readReceipts(): AsyncGenerator<Receipt> {
    const { chainId } = chain.network;
    for await (const lines of readGames()) {
      for (const { gameId } of lines.filter(({ status }) => status !== null)) {
        yield await store.read(async (db) => {
          const now = await readCursor(db);
          if (!now.whole) throw new Error(RECOVERING);
          return readReceipt(db, now, { chainId, escrow, token, gameId });
        });
      }
    }
  }

  return { readRows, readOwed, readGames, readCalls, readReceipts };
}
