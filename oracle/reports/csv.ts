// A report as CSV.
import { stringify } from "csv-stringify/sync";
import { formatEther } from "viem";
import { usdcDecimal } from "../protocol/amounts.ts";
import { idCell, textCell, timeCell } from "./cells.ts";
import type { Rows } from "./lists.ts";
import type { Report } from "./report.ts";
import type { Sheet } from "./sheets.ts";

/** Programs read these by their places, so a new one goes at the end. */
const COLUMNS = [
  "time_utc",
  "kind",
  "game",
  "name",
  "wallet",
  "usdc",
  "balance_usdc",
  "eth",
  "block",
  "transaction",
  "call",
];

function placeOf(entry: Rows[keyof Rows][number]): Record<string, unknown> & { block: number } {
  return {
    time_utc: timeCell(entry.timestamp),
    game: idCell(entry.gameId?.toString() ?? ""),
    wallet: entry.wallet,
    block: entry.blockNumber,
    transaction: entry.transactionHash,
  };
}

/** Only entries fill the `usdc` and `eth` columns, so either can be summed as it stands. */
export async function* toCsv({ period, opening, closing, readRows, reconciliation }: Report): AsyncGenerator<string> {
  const balanceRow = (kind: string, amount: bigint, time: number | null, block?: number): object => ({
    time_utc: time === null ? null : timeCell(time),
    kind,
    balance_usdc: usdcDecimal(amount),
    block,
  });
  // Without the mark, Excel does not read the names as UTF-8.
  yield stringify([balanceRow("opening", opening.total, period.start)], { header: true, columns: COLUMNS, bom: true });

  let balance = opening.total;
  for await (const { entries, gas } of readRows(["entries", "gas"])) {
    const moves = entries.map((entry) => ({
      ...placeOf(entry),
      kind: entry.kind,
      name: entry.name && textCell(entry.name),
      usdc: usdcDecimal(entry.amount),
      balance_usdc: usdcDecimal((balance += entry.amount)),
    }));
    const costs = gas.map((entry) => ({
      ...placeOf(entry),
      kind: "gas",
      eth: formatEther(-entry.wei),
      call: entry.call,
    }));
    const rows = [...moves, ...costs].sort((a, b) => a.block - b.block);
    yield stringify(rows, { columns: COLUMNS });
  }

  const { timestamp, block } = reconciliation;
  const closedAt = Math.max(period.start ?? 0, Math.min(period.end ?? timestamp, timestamp));
  const last = [
    balanceRow("closing", closing.total, closedAt),
    ...(["later", "owed", "balance", "surplus"] as const).map((kind) =>
      balanceRow(kind, reconciliation[kind], timestamp, block),
    ),
  ];
  yield stringify(last, { columns: COLUMNS });
}

export async function* sheetToCsv({ columns, pages }: Sheet): AsyncGenerator<string> {
  function guard(cell: string, i: number): string {
    if (columns[i] === "game") return idCell(cell);
    return columns[i] === "name" && cell ? textCell(cell) : cell;
  }
  yield stringify([columns], { bom: true });
  for await (const page of pages) yield stringify(page.map((row) => row.map(guard)));
}
