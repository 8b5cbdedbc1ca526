// How soon a command starts, against a Node that does nothing. It is in CPU time, which leaves out the network's.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { BINARY } from "./contenders.ts";
import { atMost, figure, inRounds, mediansOf, printTable } from "./report.ts";
import { sized } from "./size.ts";
import { serveOneGame } from "./support.ts";

const RUNS = sized(10, 2);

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
  const { url, gameId, stop } = await serveOneGame();
  const rounds = await inRounds(async () => ({
    bare: await cpuTimeOf("-e", "0"),
    help: await cpuTimeOf(BINARY, "--help"),
    show: await cpuTimeOf(BINARY, "game", "show", String(gameId), "--oracle-url", url),
  }));
  await stop();

  const { bare, help, show } = mediansOf(rounds);
  printTable(
    ["Command", "CPU time", "Against `node -e 0`", "Target"],
    [
      ["`--help`", figure(help, "ms"), atMost(2.5, help / bare, "×"), "2.5×"],
      ["`game show`", figure(show, "ms"), atMost(5, show / bare, "×"), "5×"],
    ],
  );
}
