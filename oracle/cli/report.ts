import { pipeline } from "node:stream/promises";
import { Option } from "commander";
import { formatUsdc } from "../protocol/amounts.ts";
import { parseSpan } from "../reports/calendar.ts";
import { sheetToCsv, toCsv } from "../reports/csv.ts";
import type { Span } from "../reports/gaps.ts";
import { toJson } from "../reports/json.ts";
import { readBooks } from "../reports/read-books.ts";
import type { Report } from "../reports/report.ts";
import { SHEET_NAMES, type SheetName, SHEETS } from "../reports/sheets.ts";
import { existingDatabase } from "../settings/database.ts";
import { UsageError } from "../settings/files.ts";
import { keepHeapSmall } from "../settings/heap.ts";
import { CHAIN_NEEDS } from "../settings/needs.ts";
import { oneOf } from "../settings/settings.ts";
import { command, connectChain, type Flags, jsonOption, option, settingsOf } from "./command.ts";
import { summaryOf, toText } from "./describe-books.ts";
import { counting } from "./progress.ts";
import { makeReceiptFolder, writeReceipts } from "./receipt-folder.ts";
import { note } from "./terminal.ts";

type ReportFlags = Flags<{ from?: Span; to?: Span; list?: SheetName; text?: boolean; receipts?: string }>;

export const reportBooks = command(
  "report",
  "Print the books for a period as CSV, and reconcile them with the escrow's balance.",
  [...CHAIN_NEEDS, "database"],
)
  .addOption(option("--from <date>", "the first day, month or year, in UTC: 2026-12-01, 2026-12 or 2026", parseSpan))
  .addOption(option("--to <date>", "the last one, which is included", parseSpan))
  .addOption(
    option(
      "--list <name>",
      "in place of the entries: owed (who is owed at the end), games (a line for each), calls (gas by call) or returns",
      oneOf(SHEET_NAMES),
    ),
  )
  .addOption(new Option("--text", "print the --list as a table to read, not as CSV").conflicts("json"))
  .option("--receipts <folder>", "also write the receipt of each of the period's games into this new folder")
  .addOption(jsonOption())
  .action(async (flags: ReportFlags) => {
    const { from, to, receipts } = flags;
    if (from && to && from.start >= to.end) throw new UsageError("--from is after --to.");
    if (flags.text && !flags.list)
      throw new UsageError("--text needs --list owed, --list games, --list calls or --list returns.");
    const period = { start: from?.start ?? null, end: to?.end ?? null };
    const settings = settingsOf(flags);
    const escrow = settings.required("escrow");
    const database = existingDatabase(settings);
    if (receipts !== undefined) makeReceiptFolder(receipts);
    keepHeapSmall();

    const { reconciliation } = await readBooks(
      await connectChain(settings),
      { escrow, database, period, onProgress: counting() },
      async (books) => {
        await pipeline(outputOf(books, flags), process.stdout, { end: false });
        note(...(await summaryOf(books)));
        if (receipts !== undefined) await exportReceipts(books, receipts);
      },
    );
    const { surplus } = reconciliation;
    if (surplus < 0n) throw new Error(`The escrow holds ${formatUsdc(-surplus)} less than it owes.`);
  });

function outputOf(books: Report, { json, list, text }: ReportFlags): AsyncIterable<string> {
  if (json) return toJson(books, list);
  if (!list) return toCsv(books);
  const sheet = SHEETS[list](books);
  return text ? toText(sheet) : sheetToCsv(sheet);
}

async function exportReceipts(books: Report, folder: string): Promise<void> {
  const { written, unfinished } = await writeReceipts(folder, books.readReceipts());
  note(`Receipts written to ${folder}: ${written}. \`island-escrow receipt verify <file>\` checks one.`);
  if (unfinished > 0)
    note(`Games among them that are still on: ${unfinished}. Export those again once they have ended.`);
}
