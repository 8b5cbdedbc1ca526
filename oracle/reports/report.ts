// The books for a period. Nodes prune old state, so the balance at its end cannot be asked for. Instead the books are
// carried on to the newest block, and held against the balance there.
import type { Address } from "viem";
import { balanceOf } from "../escrow/usdc/token.ts";
import {
  entriesOf,
  type Entry,
  ENTRY_KINDS,
  type EntryKind,
  type Owed,
  type Returned,
  returnsOf,
  sumOf,
} from "../games/books.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import type { Chain } from "../rpc/connection.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import { readRotations } from "../store/events.ts";
import { timeOfLastSuccess } from "../store/spending.ts";
import type { Db } from "../store/store.ts";
import { isIn, momentOf, overlaps, type Span, type Term, termsOf } from "./gaps.ts";
import { type CallCost, type MissingGas, Tally } from "./gas.ts";
import { addEarnings, type Earnings, NO_EARNINGS, readEarnings } from "./house.ts";
import { type Lists, listsOf } from "./lists.ts";
import { type Heading, readPages, RECOVERING } from "./pages.ts";
import { Position } from "./position.ts";
import type { ReportSource } from "./source.ts";

/** In Unix seconds, from `start` up to but not including `end`. Null leaves that side open. */
export interface Period {
  start: number | null;
  end: number | null;
}

export interface Report extends Lists {
  network: string;
  escrow: Address;
  token: Address;
  period: Period;
  /** The period is over, and every entry's block is finalized. */
  final: boolean;
  opening: Owed;
  totals: Record<EntryKind, bigint> & { gasWei: bigint };
  closing: Owed;
  /** That of the escrow's last call before the period's end. The contract's state there is what `closing` says. */
  closingBlock: number | null;
  house: Earnings;
  /** The plain transfers that were sent back in the period. */
  returns: Returned[];
  gasByCall: CallCost[];
  /** `later` is the sum of the entries since the period. A surplus came by plain transfer, and one below 0 is a shortfall. */
  reconciliation: { block: number; timestamp: number; later: bigint; owed: bigint; balance: bigint; surplus: bigint };
  /** Empty where the gas and its total are complete. */
  missingGas: MissingGas[];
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
  const span = { start, end };
  const inPeriod = isIn(span);

  // The node is asked about the head before the long read of the history, during which it might prune that state.
  const { cursor, terms, unfinished } = await store.read((db) => readHead(db, chain, span));
  const { head, finalizedBlock } = cursor;
  const balance = await balanceOf(chain, token, escrow, head.hash);
  const spent = new Map<Address, number>();
  for (const address of unfinished)
    spent.set(address, await chain.client.getTransactionCount({ address, blockHash: head.hash }));

  const tally = await Tally.begin({ chain, store, escrow, head: momentOf(head), terms, spent }, span);
  const totals = Object.fromEntries(ENTRY_KINDS.map((kind) => [kind, 0n])) as Record<EntryKind, bigint>;
  const headings: Heading[] = [];
  const returns: Returned[] = [];
  const position = new Position();
  let [opening, closing, house, owed, lastBlock] = [NOTHING, NOTHING, NO_EARNINGS, 0n, 0];
  let closingBlock: number | null = null;
  let deployment: EscrowEvent | undefined;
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

    returns.push(...returnsOf(page.events).filter(inPeriod));

    const untilEnd = page.events.filter(({ timestamp }) => timestamp < end);
    position.advance(untilEnd);
    closingBlock = untilEnd.at(-1)?.blockNumber ?? closingBlock;
    const earnings = await store.read((db) => readEarnings(db, cursor, page.events.filter(inPeriod)));
    house = [...earnings.values()].reduce(addEarnings, house);

    deployment ??= page.events[0];
    headings.push(page.heading);
    await tally.takeNotes(page.events, page.transactions);
    source.onProgress?.("calls", page.heading.through, cursor.tip.serial);
  }
  const missingGas = await tally.finish(headings);
  const closedAt = Math.min(end - 1, head.timestamp);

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
    closingBlock,
    house,
    returns,
    gasByCall: tally.byCall(),
    missingGas,
    ...listsOf(source, { span, closedAt, cursor, headings, tally, debts: position.debts(), deployment }),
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
  const terms = termsOf(await readRotations(db, cursor.tip.serial), momentOf(cursor.head), network.blockMs);
  const unfinished: Address[] = [];
  for (const { wallet } of terms.filter((term) => overlaps(term, span)))
    if ((await timeOfLastSuccess(db, wallet)) < span.end) unfinished.push(wallet);
  return { cursor, terms, unfinished };
}
