// The books for a period. Nodes prune old state, so the balance at its end cannot be asked for. Instead the books are
// carried on to the newest block, and held against the balance there.
import type { Address } from "viem";
import { balanceOf } from "../escrow/usdc/token.ts";
import { entriesOf, type Entry, ENTRY_KINDS, type EntryKind, type Owed, sumOf } from "../games/books.ts";
import { resultOf, rosterOf } from "../games/facts.ts";
import type { Chain } from "../rpc/connection.ts";
import { type Cursor, escrowState, readCursor } from "../store/cursor.ts";
import { readRotations } from "../store/events.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { timeOfLastSuccess } from "../store/spending.ts";
import type { Db, Store } from "../store/store.ts";
import { momentOf, overlaps, type Span, type Term, termsOf } from "./gaps.ts";
import { type GasEntry, type MissingGas, Tally } from "./gas.ts";
import { type Heading, readAgain, readPages, RECOVERING } from "./pages.ts";

/** In Unix seconds, from `start` up to but not including `end`. Null leaves that side open. */
export interface Period {
  start: number | null;
  end: number | null;
}

export interface Rows {
  /** `name` is that of the wallet's seat, where the database holds the game's Roster or Result. */
  entries: (Entry & { name: string | null })[];
  gas: GasEntry[];
}

export interface Report {
  network: string;
  escrow: Address;
  token: Address;
  period: Period;
  /** The period is over, and every entry's block is finalized. */
  final: boolean;
  opening: Owed;
  totals: Record<EntryKind, bigint> & { gasWei: bigint };
  closing: Owed;
  /** `later` is the sum of the entries since the period. A surplus came by plain transfer, and one below 0 is a shortfall. */
  reconciliation: { block: number; timestamp: number; later: bigint; owed: bigint; balance: bigint; surplus: bigint };
  /** Reads the period's rows from the store, oldest first. No block's rows are split between two pages. */
  readRows: (options: { withEntries: boolean }) => AsyncIterable<Rows>;
  /** Empty where the gas and its total are complete. */
  missingGas: MissingGas[];
}

export interface ReportSource {
  chain: Chain;
  store: Store;
  escrow: Address;
  token: Address;
  /** About how many calls are in memory at once. */
  callsPerPage?: number;
}

const NOTHING: Owed = { deposits: 0n, credits: 0n, total: 0n };

function owedAfter(before: Owed, entries: Entry[]): Owed {
  const total = before.total + sumOf(entries);
  const credits = before.credits + sumOf(entries, ["credit", "claim"]);
  return { deposits: total - credits, credits, total };
}

/** The index must have been synced a moment ago, or the node may have pruned its head. */
export async function buildReport(source: ReportSource, period: Period): Promise<Report> {
  const { chain, store, escrow, token } = source;
  const [start, end] = [period.start ?? 0, period.end ?? Infinity];
  const inPeriod = ({ timestamp }: { timestamp: number }): boolean => start <= timestamp && timestamp < end;

  // The node is asked about the head before the long read of the history, during which it might prune that state.
  const { cursor, terms, unfinished } = await store.read((db) => readHead(db, chain, { start, end }));
  const { head, finalizedBlock } = cursor;
  const balance = await balanceOf(chain, token, escrow, head.hash);
  const spent = new Map<Address, number>();
  for (const address of unfinished)
    spent.set(address, await chain.client.getTransactionCount({ address, blockHash: head.hash }));

  const tally = await Tally.begin({ chain, store, escrow, head: momentOf(head), terms, spent }, { start, end });
  const totals = Object.fromEntries(ENTRY_KINDS.map((kind) => [kind, 0n])) as Record<EntryKind, bigint>;
  const headings: Heading[] = [];
  let [opening, closing, owed, lastBlock] = [NOTHING, NOTHING, 0n, 0];
  for await (const page of readPages(store, cursor, source.callsPerPage)) {
    const entries = entriesOf(page.events);
    const before = (time: number): Entry[] => entries.filter(({ timestamp }) => timestamp < time);
    opening = owedAfter(opening, before(start));
    closing = owedAfter(closing, before(end));
    owed += sumOf(entries);
    for (const { kind, amount, blockNumber } of entries.filter(inPeriod)) {
      totals[kind] += amount;
      lastBlock = blockNumber;
    }
    headings.push(page.heading);
    await tally.takeNotes(page);
  }
  const missingGas = await tally.finish(headings);

  async function* readRows({ withEntries }: { withEntries: boolean }): AsyncGenerator<Rows> {
    let afterBlock = -1;
    for (const heading of headings.filter((one) => overlaps(one, { start, end }))) {
      yield await store.read(async (db) => {
        const page = await readAgain(db, heading);
        const entries = withEntries ? await withNames(db, cursor, entriesOf(page.events).filter(inPeriod)) : [];
        return { entries, gas: tally.entries(afterBlock, heading.to.blockNumber, page) };
      });
      afterBlock = heading.to.blockNumber;
    }
    // A call that reverted may come after the last event.
    yield { entries: [], gas: tally.entries(afterBlock, Infinity) };
  }

  return {
    network: chain.network.name,
    escrow,
    token,
    period,
    final: head.timestamp >= end && Math.max(lastBlock, tally.sum.lastBlock) <= finalizedBlock,
    opening,
    totals: { ...totals, gasWei: tally.sum.wei },
    closing,
    reconciliation: {
      block: head.number,
      timestamp: head.timestamp,
      later: owed - closing.total,
      owed,
      balance,
      surplus: balance - owed,
    },
    readRows,
    missingGas,
  };
}

async function withNames(db: Db, cursor: Cursor, entries: Entry[]): Promise<Rows["entries"]> {
  const gameIds = new Set(entries.flatMap(({ gameId }) => gameId ?? []));
  const games = await readFactsOfAll(db, [...gameIds], escrowState(cursor), { withDeposits: false });
  const seats = new Map(games.map((facts) => [facts.gameId, (rosterOf(facts) ?? resultOf(facts))?.message.seats]));
  const nameOf = ({ kind, gameId, wallet }: Entry): string | null =>
    (kind !== "fee" && gameId !== null && seats.get(gameId)?.find((seat) => seat.wallet === wallet)?.name) || null;
  return entries.map((entry) => ({ ...entry, name: nameOf(entry) }));
}

/** `unfinished` are the operators that may have sent something in the period after their last noted transaction. */
async function readHead(
  db: Db,
  { network }: Chain,
  span: Span,
): Promise<{ cursor: Cursor; terms: Term[]; unfinished: Address[] }> {
  const cursor = await readCursor(db);
  if (!cursor.whole) throw new Error(RECOVERING);
  const terms = termsOf(await readRotations(db, cursor.tip.serial), momentOf(cursor.head), network.blockMs);
  const unfinished: Address[] = [];
  for (const { wallet } of terms.filter((term) => overlaps(term, span)))
    if ((await timeOfLastSuccess(db, wallet)) < span.end) unfinished.push(wallet);
  return { cursor, terms, unfinished };
}
