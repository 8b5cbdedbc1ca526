// What both benchmarks stand on: a local chain, an oracle, and a referee in a process of its own.
import { type ChildProcess, execFileSync, fork, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { privateKeyToAccount } from "viem/accounts";
import { openPostOffice, type PostOffice } from "../practice/post-office.ts";
import { COMMAND, fundWallet, type Stack, startStack, tokenOf } from "../practice/stack.ts";

export interface Orders {
  stack: Omit<Stack, "chain" | "stop">;
  post: Pick<PostOffice, "relayUrl" | "zone" | "dkim">;
  database: string;
  tables: number;
}

export const tables = Number(process.argv[2] ?? 100);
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

/** `script` is the referee's. It has a process of its own, so that its costs can be told from the players'. */
export async function setStage(script: string): Promise<{ stack: Stack; post: PostOffice; referee: ChildProcess }> {
  const stack = await withOwnOracle(await startStack());
  const post = await openPostOffice();
  const { rpcUrl, oracleUrl, escrow, refereeKey, approverKey } = stack;
  const orders: Orders = {
    stack: { rpcUrl, oracleUrl, escrow, refereeKey, approverKey },
    post,
    database: join(folder, "referee.sqlite"),
    tables,
  };
  const referee = fork(new URL(script, import.meta.url), {
    env: { BENCH_ORDERS: JSON.stringify(orders) },
    // As `serve` does.
    execArgv: [...process.execArgv, "--import", import.meta.resolve("../src/cli/small-heap.ts")],
  });
  referee.on("exit", () => process.exit(1));
  return { stack, post, referee };
}
