// A report as one table. Only entries fill the `usdc` and `eth` columns, so either can be summed as it stands.
import { stringify } from "csv-stringify/sync";
import { formatEther } from "viem";
import { usdcDecimal } from "../protocol/amounts.ts";
import { printable } from "../protocol/text.ts";
import type { Report, Rows } from "./report.ts";

const COLUMNS = ["time_utc", "kind", "game", "name", "wallet", "usdc", "balance_usdc", "eth", "block", "transaction"];

/** A spreadsheet rounds a number that has more digits. */
const EXACT_DIGITS = 15;

/**
 * A spreadsheet would run `=1+1`, and turn `007` or `MAR1` into a number or a date, so every name gets an apostrophe.
 * So does what follows a semicolon, where spreadsheets in many countries begin a new cell.
 */
const asText = (text: string): string => printable(text).replace(/^|;/g, "$&'");

const timeOf = (seconds: number | null): string | null =>
  seconds === null ? null : new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");

function placeOf(entry: Rows[keyof Rows][number]): Record<string, unknown> & { block: number } {
  const game = entry.gameId?.toString() ?? "";
  return {
    time_utc: timeOf(entry.timestamp),
    game: game.length > EXACT_DIGITS ? asText(game) : game,
    wallet: entry.wallet,
    block: entry.blockNumber,
    transaction: entry.transactionHash,
  };
}

export async function* toCsv({ period, opening, closing, readRows, reconciliation }: Report): AsyncGenerator<string> {
  const standing = (kind: string, amount: bigint, time: number | null, block?: number): object => ({
    time_utc: timeOf(time),
    kind,
    balance_usdc: usdcDecimal(amount),
    block,
  });
  // Without the mark, Excel does not read the names as UTF-8.
  yield stringify([standing("opening", opening.total, period.start)], { header: true, columns: COLUMNS, bom: true });

  let balance = opening.total;
  for await (const { entries, gas } of readRows({ withEntries: true })) {
    const moves = entries.map((entry) => ({
      ...placeOf(entry),
      kind: entry.kind,
      name: entry.name && asText(entry.name),
      usdc: usdcDecimal(entry.amount),
      balance_usdc: usdcDecimal((balance += entry.amount)),
    }));
    const costs = gas.map((entry) => ({ ...placeOf(entry), kind: "gas", eth: formatEther(-entry.wei) }));
    const rows = [...moves, ...costs].sort((a, b) => a.block - b.block);
    yield stringify(rows, { columns: COLUMNS });
  }

  const { timestamp, block } = reconciliation;
  const closedAt = Math.max(period.start ?? 0, Math.min(period.end ?? timestamp, timestamp));
  const last = [
    standing("closing", closing.total, closedAt),
    ...(["later", "owed", "balance", "surplus"] as const).map((kind) =>
      standing(kind, reconciliation[kind], timestamp, block),
    ),
  ];
  yield stringify(last, { columns: COLUMNS });
}
