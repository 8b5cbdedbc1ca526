// `report` as a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Grown } from "./fixture.ts";

const BINARY = join(import.meta.dirname, "../../../bin/island-escrow.js");
/** `resourceUsage` would give the peak of the process that started it. */
const PRINT_PEAK = `import { readFileSync } from "node:fs";
  process.on("exit", () => console.error(/VmHWM.*/.exec(readFileSync("/proc/self/status", "utf8"))[0]))`;

export interface Books {
  seconds: number;
  megabytes: number;
  rows: number;
}

/** Throws unless the books agree with the escrow's balance to the unit, and have all of the gas. */
export async function runReport({ chain, settings }: Grown): Promise<Books> {
  const startedAt = performance.now();
  const child = spawn(
    process.execPath,
    ["--import", `data:text/javascript,${encodeURIComponent(PRINT_PEAK)}`, BINARY, "report"],
    {
      env: { ISLAND_RPC_URL: chain.url, ISLAND_ESCROW: chain.address, ISLAND_DATABASE: settings.database },
    },
  );
  let rows = 0;
  child.stdout.on("data", (chunk: Buffer) => (rows += chunk.toString().split("\n").length - 1));
  const [summary] = await Promise.all([text(child.stderr), once(child, "close")]);
  const isRight = child.exitCode === 0 && /surplus +0(\.0+)? USDC/.test(summary) && !summary.includes("incomplete");
  if (!isRight) throw new Error(`The report is wrong:\n${summary}`);
  const megabytes = Number(/VmHWM:\s*(\d+)/.exec(summary)?.[1]) / 1024;
  return { seconds: (performance.now() - startedAt) / 1000, megabytes, rows };
}
