import { pipeline } from "node:stream/promises";
import { pino } from "pino";
import { formatEther } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings, type Settings } from "../app/settings.ts";
import { readSetup } from "../escrow/contract.ts";
import { ENTRY_KINDS } from "../games/books.ts";
import { Indexer } from "../indexer/indexer.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { toCsv } from "../reports/csv.ts";
import { buildReport, type Period, type Report } from "../reports/report.ts";
import { openStore } from "../store/store.ts";
import { CHAIN_NEEDS, command, connectChain, type Flags, jsonOption, option } from "./command.ts";
import { existingDatabase } from "./database.ts";
import { formatTime, note, report, table } from "./terminal.ts";

type Span = Record<keyof Period, number>;

/** A year, a month or a day in UTC. The year comes first, since 01/02 is a different day in different countries. */
function parseSpan(text: string): Span {
  const parts = /^([2-9]\d{3})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?$/.exec(text)?.slice(1).filter(Boolean).map(Number);
  if (!parts) throw new RangeError("It must be a day, a month or a year, written as 2026-12-31, 2026-12 or 2026.");
  const dateOf = ([year = 0, month = 1, day = 1]: number[]): Date => new Date(Date.UTC(year, month - 1, day));
  const first = dateOf(parts);
  const found = [first.getUTCFullYear(), first.getUTCMonth() + 1, first.getUTCDate()];
  if (parts.some((part, i) => part !== found[i])) throw new RangeError("The calendar has no such date.");
  const next = dateOf(parts.map((part, i) => (i === parts.length - 1 ? part + 1 : part)));
  return { start: first.getTime() / 1000, end: next.getTime() / 1000 };
}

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
    const books = await readBooks(loadSettings(flags), { start: from?.start ?? null, end: to?.end ?? null });

    if (flags.json) report(flags, books, []);
    else await pipeline([toCsv(books)], process.stdout, { end: false });
    note(...summaryOf(books));
    const { surplus } = books.reconciliation;
    if (surplus < 0n) throw new Error(`The escrow holds ${formatUsdc(-surplus)} less than it owes.`);
  });

/** Syncs the index first, as any replica may, so it makes no difference whether the oracle is running. */
async function readBooks(settings: Settings, period: Period): Promise<Report> {
  const [escrow, database] = [settings.required("escrow"), existingDatabase(settings)];
  const chain = await connectChain(settings);
  const { token } = await readSetup({ client: chain.client, address: escrow });
  const store = await openStore(database, { chainId: chain.network.chainId, escrow });
  try {
    const { signal } = new AbortController();
    const indexer = new Indexer({ chain, escrow, store, log: pino({ level: "silent" }), signal });
    // The first pass may be long, and end at a head that the node has pruned meanwhile.
    await indexer.refresh();
    await indexer.refresh();
    const build = (): Promise<Report> => buildReport({ chain, store, escrow, token }, period);
    const books = await build();
    // A refund that the index has missed looks just like a shortfall.
    const wasMended = books.reconciliation.surplus < 0n && (await indexer.mend());
    return wasMended ? await build() : books;
  } finally {
    await store.close();
  }
}

function summaryOf(books: Report): string[] {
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
