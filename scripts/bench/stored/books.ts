// What `report` costs with 100,000 finished games, against 1,000. Each report is a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { target } from "../report.ts";
import type { Grown } from "./fixture.ts";
import { both, FEW, growBoth, MANY, MOST_MEGABYTES, newSqliteFile } from "./pair.ts";

const BINARY = join(import.meta.dirname, "../../../bin/island-escrow.js");
/** `resourceUsage` would give the peak of the process that started it. */
const PRINT_PEAK = `import { readFileSync } from "node:fs";
  process.on("exit", () => console.error(/VmHWM.*/.exec(readFileSync("/proc/self/status", "utf8"))[0]))`;

const FORMS = [[], ["--list", "games"], ["--json"]];

interface Books {
  seconds: number;
  megabytes: number;
  lines: number;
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
  let lines = 0;
  child.stdout.on("data", (chunk: Buffer) => (lines += chunk.toString().split("\n").length - 1));
  const [summary] = await Promise.all([text(child.stderr), once(child, "close")]);
  const isRight = child.exitCode === 0 && /surplus +0(\.0+)? USDC/.test(summary) && !summary.includes("incomplete");
  if (!isRight) throw new Error(`The report is wrong:\n${summary}`);
  const megabytes = Number(/VmHWM:\s*(\d+)/.exec(summary)?.[1]) / 1024;
  return { seconds: (performance.now() - startedAt) / 1000, megabytes, lines };
}

export async function benchBooks(): Promise<void> {
  const grown = await growBoth(newSqliteFile);
  for (const flags of FORMS) {
    const small = await runReport(grown[0], flags);
    const large = await runReport(grown[1], flags);
    console.log(
      `\n${["report", ...flags].join(" ")}, of all time on SQLite: ${large.lines.toLocaleString("en")} lines`,
    );
    // Its time may grow, but by no more than the games do.
    target(`its time, ${large.seconds.toPrecision(3)} s`, large.seconds / small.seconds, "×", "at most", MANY / FEW);
    target("its peak memory", large.megabytes, "MB", "at most", MOST_MEGABYTES);
  }
  await both(grown, (one) => one.stop());
}
