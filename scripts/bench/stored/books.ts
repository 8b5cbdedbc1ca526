// What `report` costs with 100,000 finished games, against 1,000. Each report is a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import Database from "better-sqlite3";
import { BINARY } from "../contenders.ts";
import { atMost, figure, printTable } from "../report.ts";
import type { Grown } from "./fixture.ts";
import { FEW, grownOnSqlite, MANY, MOST_MEGABYTES } from "./pair.ts";

/** `resourceUsage` would give the peak of the process that started it. */
const PRINT_PEAK = `import { readFileSync } from "node:fs";
  process.on("exit", () => console.error(/VmHWM.*/.exec(readFileSync("/proc/self/status", "utf8"))[0]))`;

const FORMS = [[], ["--list", "games"], ["--json"]];
const MOST_SECONDS = 20;

interface Books {
  seconds: number;
  megabytes: number;
}

/** Throws unless the books agree with the escrow's balance to the unit, and have all of the gas. */
async function runReport({ chain, settings }: Grown, flags: string[]): Promise<Books> {
  const startedAt = performance.now();
  const child = spawn(
    process.execPath,
    ["--import", `data:text/javascript,${encodeURIComponent(PRINT_PEAK)}`, BINARY, "report", ...flags],
    {
      env: { ISLAND_RPC_URL: chain.url, ISLAND_ESCROW: chain.address, ISLAND_DATABASE: settings.database },
    },
  );
  child.stdout.resume();
  const [summary] = await Promise.all([text(child.stderr), once(child, "close")]);
  const isRight = child.exitCode === 0 && /surplus +0(\.0+)? USDC/.test(summary) && !summary.includes("incomplete");
  if (!isRight) throw new Error(`The report is wrong:\n${summary}`);
  const megabytes = Number(/VmHWM:\s*(\d+)/.exec(summary)?.[1]) / 1024;
  return { seconds: (performance.now() - startedAt) / 1000, megabytes };
}

/** The least that the books can take: reading each event and the cost of its transaction once, with nothing decoded. */
function secondsToReadRows({ settings }: Grown): number {
  const database = new Database(settings.database, { readonly: true });
  const startedAt = performance.now();
  const rows = database.prepare(`
    select e.*, cost from events e
    left join attempts a on a.hash = e."transactionHash" left join outcomes using (sender, nonce)`);
  for (const row of rows.iterate()) void row;
  database.close();
  return (performance.now() - startedAt) / 1000;
}

export async function benchBooks(): Promise<void> {
  const [few, many] = await grownOnSqlite();
  const floor = secondsToReadRows(many);
  const rows: string[][] = [];
  for (const flags of FORMS) {
    const small = await runReport(few, flags);
    const { seconds, megabytes } = await runReport(many, flags);
    rows.push([
      `\`${["report", ...flags].join(" ")}\``,
      figure(small.seconds, "s"),
      atMost(MOST_SECONDS, seconds, "s"),
      figure(seconds / floor, "×"),
      atMost(MOST_MEGABYTES, megabytes, "MB"),
    ]);
  }
  printTable(["Books", `${figure(FEW)} games`, `${figure(MANY)} games`, "Against a bare read", "Peak memory"], rows);
}
