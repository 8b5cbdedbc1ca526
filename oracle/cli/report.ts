import { pipeline } from "node:stream/promises";
import { setFlagsFromString } from "node:v8";
import { formatEther } from "viem";
import { existingDatabase } from "../app/database.ts";
import { UsageError } from "../app/files.ts";
import { CHAIN_NEEDS } from "../app/needs.ts";
import { ENTRY_KINDS } from "../games/books.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { formatTime } from "../protocol/dates.ts";
import { parseSpan } from "../reports/calendar.ts";
import { toCsv } from "../reports/csv.ts";
import type { Span } from "../reports/gaps.ts";
import { toJson } from "../reports/json.ts";
import { readBooks } from "../reports/read-books.ts";
import type { Report } from "../reports/report.ts";
import { command, connectChain, type Flags, jsonOption, option, settingsOf } from "./command.ts";
import { note, table } from "./terminal.ts";

export const reportBooks = command(
  "report",
  "Print the books for a period as CSV, and reconcile them with the escrow's balance.",
  [...CHAIN_NEEDS, "database"],
)
  .addOption(option("--from <date>", "the first day, month or year, in UTC: 2026-12-01, 2026-12 or 2026", parseSpan))
  .addOption(option("--to <date>", "the last one, which is included", parseSpan))
  .addOption(jsonOption())
  .action(async (flags: Flags<{ from?: Span; to?: Span }>) => {
    const { from, to } = flags;
    if (from && to && from.start >= to.end) throw new UsageError("--from is after --to.");
    const period = { start: from?.start ?? null, end: to?.end ?? null };
    const settings = settingsOf(flags);
    const escrow = settings.required("escrow");
    const database = existingDatabase(settings);
    // A long report makes garbage so fast that V8 would set over 100 MB more aside for it.
    setFlagsFromString("--semi-space-growth-factor=1");
    setFlagsFromString("--heap-growing-percent=50");
    const print = (books: Report): Promise<void> =>
      pipeline((flags.json ? toJson : toCsv)(books), process.stdout, { end: false });
    const books = await readBooks(await connectChain(settings), { escrow, database, period }, print);

    note(...summaryOf(books));
    const { surplus } = books.reconciliation;
    if (surplus < 0n) throw new Error(`The escrow holds ${formatUsdc(-surplus)} less than it owes.`);
  });

function summaryOf(books: Omit<Report, "readRows">): string[] {
  const { escrow, network, period, final, opening, totals, closing, reconciliation, missingGas } = books;
  const { block, later, owed, balance, surplus } = reconciliation;
  const [start, end] = [period.start ? formatTime(period.start) : "deployment", period.end && formatTime(period.end)];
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
    ...missingGas.map(
      ({ wallet, firstNonce, lastNonce, fromBlock, toBlock, reason }) =>
        `The gas may be incomplete: nonces ${firstNonce} to ${lastNonce} of ${wallet} were not found in blocks ${fromBlock} to ${toBlock}. ${reason}`,
    ),
    ...(final ? [] : ["These figures may still change: the period is not over, or its last blocks are not finalized."]),
  ];
}
