// The books, as a person reads them.
import { formatEther } from "viem";
import { formatStray } from "../escrow/stray.ts";
import { ENTRY_KINDS } from "../games/books.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { formatTime } from "../protocol/dates.ts";
import type { Report } from "../reports/report.ts";
import type { Sheet } from "../reports/sheets.ts";
import { USDBC } from "../rpc/networks.ts";
import { section, table } from "./terminal.ts";

const DEBTS_IN_SUMMARY = 10;

/** Columns are lined up over so many rows at a time, so that a long list need not fit in memory. */
const ROWS_PER_TABLE = 1_000;

export async function* toText({ columns, pages }: Sheet): AsyncGenerator<string> {
  const text = (rows: string[][]): string => `${table([columns, ...rows]).join("\n")}\n\n`;
  let rows: string[][] = [];
  for await (const page of pages) {
    for (const row of page) {
      if (rows.length === ROWS_PER_TABLE) {
        yield text(rows);
        rows = [];
      }
      rows.push(row);
    }
  }
  yield text(rows);
}

export async function summaryOf(books: Report): Promise<string[]> {
  const { escrow, network, period, final, opening, totals, closing, reconciliation, missingGas } = books;
  const { block, later, owed, balance, surplus } = reconciliation;
  const [start, end] = [period.start ? formatTime(period.start) : "deployment", period.end && formatTime(period.end)];
  const doubts = [
    ...unknownSeats(books),
    ...missingGas.map(
      ({ wallet, firstNonce, lastNonce, fromBlock, toBlock, reason }) =>
        `The gas may be incomplete: nonces ${firstNonce} to ${lastNonce} of ${wallet} were not found in blocks ${fromBlock} to ${toBlock}. ${reason}`,
    ),
    ...(final ? [] : ["These figures may still change: the period is not over, or its last blocks are not finalized."]),
  ];
  return [
    `Books of ${escrow} on ${network}, from ${start} until ${end ?? "now"}`,
    ...table([
      ["owed at the start", formatUsdc(opening.total)],
      ...ENTRY_KINDS.map((kind) => [`${kind}s`, formatUsdc(totals[kind])]),
      ["owed at the end", `${formatUsdc(closing.total)}, of which ${formatUsdc(closing.credits)} in credits`],
      ["later entries", formatUsdc(later)],
      [`owed at block ${block}`, formatUsdc(owed)],
      ["the escrow's balance", formatUsdc(balance)],
      ["surplus", formatUsdc(surplus)],
      ["gas", `${formatEther(totals.gasWei)} ETH`],
    ]),
    ...section("What the house earned, before gas (--list games has each game)", [
      ["in fees", formatUsdc(books.house.fees)],
      ["its seats won", formatUsdc(books.house.won)],
      ["its seats staked", formatUsdc(books.house.staked)],
      ["earned in all", formatUsdc(books.house.earned)],
    ]),
    ...section(
      "The operator's gas, by call",
      books.gasByCall.map(({ call, transactions, wei }) => [call, String(transactions), `${formatEther(wei)} ETH`]),
    ),
    ...section("Returned out of the surplus (--list returns has each transfer)", returnedByToken(books)),
    ...(await oldestDebts(books)),
    ...(doubts.length > 0 ? ["", ...doubts] : []),
  ];
}

/** The contract can return any token, and the decimals of only two are known here. */
function returnedByToken({ returns, token }: Report): string[][] {
  return [...Map.groupBy(returns, ({ asset }) => asset)].map(([asset, own]) => {
    const amount = own.reduce((sum, one) => sum + one.amount, 0n);
    return [[token, USDBC].includes(asset) ? formatStray({ asset, amount }) : `${amount} base units of ${asset}`];
  });
}

function unknownSeats({ house: { gamesWithoutSeats } }: Report): string[] {
  if (gamesWithoutSeats === 0) return [];
  return [
    `The database has no seats for ${gamesWithoutSeats} of the settled games, so any house seat there is left out. Have the referee send their Rosters again.`,
  ];
}

async function oldestDebts({ readOwed, closingBlock }: Report): Promise<string[]> {
  for await (const debts of readOwed()) {
    const rows = debts
      .slice(0, DEBTS_IN_SUMMARY)
      .map(({ wallet, amount, kind, since, gameId, name }) => [
        wallet,
        formatUsdc(amount),
        kind,
        `since ${formatTime(since)}`,
        `game ${gameId}`,
        name ?? "",
      ]);
    return [
      ...section(`Who is owed at the end, as of block ${closingBlock}`, rows),
      ...(debts.length > rows.length ? ["Those are the oldest. --list owed has them all."] : []),
    ];
  }
  return [];
}
