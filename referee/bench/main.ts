// `npm run bench:referee [tables]`: one referee plays many tables at once by real mail, and each game is paid.
import { execFileSync, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describeFault } from "island-escrow/table";
import pMap from "p-map";
import { privateKeyToAccount } from "viem/accounts";
import { approverOf, BUY_IN, castAgent, NAMES, playersServer } from "../practice/cast.ts";
import { openPostOffice } from "../practice/post-office.ts";
import { COMMAND, fundWallet, type Stack, startStack, tokenOf } from "../practice/stack.ts";
import type { Opened, Orders, Played } from "./referee.ts";

const tables = Number(process.argv[2] ?? 100);
if (!Number.isInteger(tables) || tables < 1 || tables > 200) throw new Error("Give a number of tables from 1 to 200.");

const folder = mkdtempSync(join(tmpdir(), "island-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

/** The practice oracle limits each client's requests. So this deploys another escrow, with an oracle that does not. */
async function withOwnOracle(stack: Stack): Promise<Stack> {
  const approver = privateKeyToAccount(stack.approverKey).address;
  const env = {
    ISLAND_NETWORK: "local",
    ISLAND_RPC_URL: stack.rpcUrl,
    ISLAND_OPERATOR_KEY: await fundWallet(stack, 0n),
    ISLAND_REFEREES: privateKeyToAccount(stack.refereeKey).address,
    ISLAND_RATE_LIMIT: "0",
    ISLAND_PORT: "0",
  };
  const roles = ["--token", await tokenOf(stack), "--fee-recipient", approver, "--approver", approver];
  const deploy = [COMMAND, "deploy", ...roles, "--yes", "--json"];
  const deployed = execFileSync(process.execPath, deploy, { env, cwd: folder, stdio: "pipe" });
  const { escrow } = JSON.parse(String(deployed)) as Pick<Stack, "escrow">;

  const options = { env: { ...env, ISLAND_ESCROW: escrow }, cwd: folder };
  const oracle = spawn(process.execPath, [COMMAND, "serve"], options);
  process.on("exit", () => oracle.kill());
  const lines = createInterface(oracle.stdout);
  const oracleUrl = await new Promise<string>((resolve, reject) => {
    oracle.on("exit", () => reject(new Error("The oracle did not start.")));
    lines.on(
      "line",
      (line) => line.includes("oracle is listening") && resolve((JSON.parse(line) as { url: string }).url),
    );
  });
  return { ...stack, escrow, oracleUrl };
}

const stack = await withOwnOracle(await startStack());
const post = await openPostOffice();
const { rpcUrl, oracleUrl, escrow, refereeKey, approverKey } = stack;
const orders: Orders = {
  stack: { rpcUrl, oracleUrl, escrow, refereeKey, approverKey },
  post,
  database: join(folder, "referee.sqlite"),
  tables,
};
const referee = fork(new URL("referee.ts", import.meta.url), {
  env: { BENCH_ORDERS: JSON.stringify(orders) },
});
referee.on("exit", () => process.exit(1));
const [{ smtpPort, gameIds }] = (await once(referee, "message")) as [Opened];
const playing = once(referee, "message");

let faults = 0;
function onError(error: unknown): void {
  faults += 1;
  console.error(describeFault(error));
}
post.routeTo(smtpPort);
const setting = { stack, post, server: playersServer(post, smtpPort), onError };
const seats = gameIds.flatMap((gameId) => NAMES.map((name) => ({ gameId, name })));
console.log(`${tables} tables are open. Seating ${seats.length} agents ...`);
await pMap(
  seats,
  async ({ gameId, name }) => (await castAgent(setting, `${name}+${gameId}`)).join(BigInt(gameId), BUY_IN),
  { concurrency: 12 },
);

console.log("Playing ...");
const [{ turnsMs, cpuMs, peakBytes }] = (await playing) as [Played];
const load = loadavg()[1]?.toFixed(1);

console.log("Approving each result by script ...");
const approver = approverOf(stack);
async function settle(gameId: bigint): Promise<number> {
  await approver.waitFor(gameId, "awaiting_approval", { timeoutMs: 600_000 });
  // It throws where the review has a warning.
  await approver.approve(await approver.review(gameId));
  return (await approver.waitFor(gameId, "settled")).proposal?.ballots?.signed ?? 0;
}
const signed = await pMap(gameIds.map(BigInt), settle, { concurrency: 8 });

const seconds = (ms = NaN): string => `${(ms / 1000).toFixed(1)} s`;
const sorted = turnsMs.toSorted((a, b) => a - b);
console.table({
  "games paid": signed.length,
  "signed ballots counted": signed.reduce((total, count) => total + count),
  "agents' faults": faults,
  "turns in step": turnsMs.length,
  "a turn at every table, median": seconds(sorted[Math.floor(sorted.length / 2)]),
  "a turn at every table, slowest": seconds(sorted.at(-1)),
  "the referee's CPU time in play": seconds(cpuMs),
  "the referee's peak memory": `${Math.round(peakBytes / 2 ** 20)} MiB`,
  "the machine's load, over 5 minutes": load,
});
process.exit(faults === 0 ? 0 : 1);
