// How soon a command starts, against a Node that does nothing. It is in CPU time, which leaves out the network's.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { figure, inRounds, mediansOf, target } from "./report.ts";
import { support } from "./support.ts";

const BIN = join(import.meta.dirname, "../../bin/island-escrow.js");
const RUNS = 10;

interface Stoppable {
  stop: () => Promise<void>;
}

interface Oracle extends Stoppable {
  url: string;
  settledGame: () => Promise<{ gameId: bigint }>;
}

/** The mean of several runs of Node, in milliseconds. Node cannot tell a child's CPU time, and bash can. */
async function cpuTimeOf(...args: string[]): Promise<number> {
  const script = `TIMEFORMAT="%3U %3S"; time for _ in {1..${RUNS}}; do "$@" > /dev/null || exit; done`;
  // Any other variable may add to both sides, as a file of certificates does, and so flatter the ratio.
  const env = { PATH: process.env.PATH };
  const { stderr } = await promisify(execFile)("bash", ["--norc", "-c", script, "bash", process.execPath, ...args], {
    env,
  });
  const [user = NaN, system = NaN] = stderr.split(" ").map(Number);
  return ((user + system) * 1000) / RUNS;
}

export async function benchStart(): Promise<void> {
  const { startChain } = await support<{ startChain: () => Promise<Stoppable> }>("chain");
  const { embedWithKey } = await support<{ embedWithKey: (chain: Stoppable) => Promise<Oracle> }>("embedded");
  const chain = await startChain();
  const oracle = await embedWithKey(chain);
  const { gameId } = await oracle.settledGame();

  const rounds = await inRounds(async () => ({
    bare: await cpuTimeOf("-e", "0"),
    help: await cpuTimeOf(BIN, "--help"),
    show: await cpuTimeOf(BIN, "game", "show", String(gameId), "--oracle-url", oracle.url),
  }));
  await oracle.stop();
  await chain.stop();

  const { bare, help, show } = mediansOf(rounds);
  console.log("\nThe CPU time of a command");
  figure("node -e 0", bare, "ms");
  target("--help against it", help / bare, "×", "at most", 2.5);
  target("game show against it", show / bare, "×", "at most", 5);
}
