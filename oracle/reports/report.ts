// The books for a period. Nodes prune old state, so the balance at its end cannot be asked for. Instead the books are
// carried on to the newest block, and held against the balance there.
import type { Address } from "viem";
import { balanceOf } from "../escrow/usdc/token.ts";
import { entriesOf, type Entry, ENTRY_KINDS, type EntryKind, type Owed, owedBy, sumOf } from "../games/books.ts";
import { resultOf, rosterOf } from "../games/facts.ts";
import { ledgerOf } from "../games/ledger.ts";
import type { Chain } from "../rpc/connection.ts";
import { type Cursor, escrowState, readCursor } from "../store/cursor.ts";
import { readEvents } from "../store/events.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { readSignedAttempts, timeOfLastSuccess } from "../store/spending.ts";
import type { Db, Store } from "../store/store.ts";
import { momentOf, overlaps, type Span, type Term, termsOf } from "./gaps.ts";
import { type GasEntry, type MissingGas, readGas } from "./gas.ts";

const RECOVERING = "The index is recovering from a reorg. Try again.";

/** In Unix seconds, from `start` up to but not including `end`. Null leaves that side open. */
export interface Period {
  start: number | null;
  end: number | null;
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
  /** `name` is that of the wallet's seat, where the database holds the game's Roster or Result. */
  entries: (Entry & { name: string | null })[];
  gas: GasEntry[];
  /** Empty where `gas` and its total are complete. */
  missingGas: MissingGas[];
}

export interface ReportSource {
  chain: Chain;
  store: Store;
  escrow: Address;
  token: Address;
}

/** The index must have been synced a moment ago, or the node may have pruned its head. */
export async function buildReport({ chain, store, escrow, token }: ReportSource, period: Period): Promise<Report> {
  const [start, end] = [period.start ?? 0, period.end ?? Infinity];
  const inPeriod = ({ timestamp }: { timestamp: number }): boolean => start <= timestamp && timestamp < end;

  // The node is asked about the head before the long read of the history, during which it might prune that state.
  const { cursor, terms, unfinished } = await store.read((db) => readHead(db, chain, { start, end }));
  const { head, finalizedBlock } = cursor;
  const balance = await balanceOf(chain, token, escrow, head.hash);
  const spent = new Map<Address, number>();
  for (const address of unfinished)
    spent.set(address, await chain.client.getTransactionCount({ address, blockHash: head.hash }));

  const { events, games, attempts } = await store.read(async (db) => {
    // The index may have grown meanwhile, but only a rollback changes what it held.
    if ((await readCursor(db)).epoch !== cursor.epoch) throw new Error(RECOVERING);
    const events = await readEvents(db, 0, cursor.tip.serial);
    const gameIds = new Set(events.filter(inPeriod).flatMap((event) => ("gameId" in event ? [event.gameId] : [])));
    const games = await readFactsOfAll(db, [...gameIds], escrowState(cursor));
    return { events, games, attempts: await readSignedAttempts(db) };
  });

  const seats = new Map(games.map((facts) => [facts.gameId, (rosterOf(facts) ?? resultOf(facts))?.message.seats]));
  const nameOf = ({ kind, gameId, wallet }: Entry): string | null =>
    (kind !== "fee" && gameId !== null && seats.get(gameId)?.find((seat) => seat.wallet === wallet)?.name) || null;

  const entries = entriesOf(events)
    .filter(inPeriod)
    .map((entry) => ({ ...entry, name: nameOf(entry) }));
  const history = { chain, escrow, head: momentOf(head), events, attempts, terms, spent };
  const { gas, missingGas } = await readGas(history, { start, end });
  const owedAt = (time: number): Owed => owedBy(ledgerOf(events.filter(({ timestamp }) => timestamp < time)));
  const closing = owedAt(end);
  const owed = owedAt(Infinity).total;

  return {
    network: chain.network.name,
    escrow,
    token,
    period,
    final: head.timestamp >= end && [...entries, ...gas].every(({ blockNumber }) => blockNumber <= finalizedBlock),
    opening: owedAt(start),
    totals: {
      ...(Object.fromEntries(ENTRY_KINDS.map((kind) => [kind, sumOf(entries, [kind])])) as Record<EntryKind, bigint>),
      gasWei: gas.reduce((sum, { wei }) => sum + wei, 0n),
    },
    closing,
    reconciliation: {
      block: head.number,
      timestamp: head.timestamp,
      later: owed - closing.total,
      owed,
      balance,
      surplus: balance - owed,
    },
    entries,
    gas,
    missingGas,
  };
}

/** `unfinished` are the operators that may have sent something in the period after their last noted transaction. */
async function readHead(
  db: Db,
  { network }: Chain,
  span: Span,
): Promise<{ cursor: Cursor; terms: Term[]; unfinished: Address[] }> {
  const cursor = await readCursor(db);
  if (!cursor.whole) throw new Error(RECOVERING);
  const eventsOfNoGame = await readEvents(db, 0, cursor.tip.serial, null);
  const terms = termsOf(eventsOfNoGame, momentOf(cursor.head), network.blockMs);
  const unfinished: Address[] = [];
  for (const { wallet } of terms.filter((term) => overlaps(term, span)))
    if ((await timeOfLastSuccess(db, wallet)) < span.end) unfinished.push(wallet);
  return { cursor, terms, unfinished };
}
