// The audit of settled games of six players, through a distant provider, and against the oracle's default rate limit.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { toHex } from "viem";
import { DEFAULTS } from "../../oracle/app/defaults.ts";
import type { AuditReport } from "../../oracle/audit/audit.ts";
import { calldata } from "../../oracle/escrow/contract.ts";
import { insertMessages } from "../../oracle/store/facts.ts";
import { openStore } from "../../oracle/store/store.ts";
import { SEATS } from "./busy/bursts.ts";
import { BLOCK_GAS, type BusyChain, operator, ROUND_TRIP_MS, startChain } from "./busy/chain.ts";
import { newPlayers, signGames, STAGES } from "./busy/steps.ts";
import { BINARY, newFolder, runBareFetch, startOracle, using } from "./contenders.ts";
import { startProvider } from "./provider.ts";
import { atMost, figure, printTable } from "./report.ts";
import { sized } from "./size.ts";

/** BENCH_GAMES sets the larger size. */
const SIZES = [150, Number(process.env.BENCH_GAMES ?? sized(1_500, 200))];
const GAMES_AT_ONCE = 50;
const CALL_GAS = 400_000;
const CALLS_PER_BLOCK = BLOCK_GAS / CALL_GAS;
/** A game is opened, locked and settled, and each call logs an event and its `Activity`. */
const LOGS_PER_GAME = 2 * (SEATS + 3);
/** Anvil can strand a transaction that arrives while it mines, so here blocks are mined between transactions. */
const NO_BEAT_MS = 86_400_000;

const players = newPlayers(GAMES_AT_ONCE * SEATS);

/** Sends the games' calls as the operator would, and stores their messages as the oracle would. */
async function addGames(chain: BusyChain, database: string): Promise<void> {
  const signed = await signGames(chain, players, SEATS);
  const steps = STAGES.flatMap((stage) => signed[stage]);
  let nonce = Number(await chain.rpc("eth_getTransactionCount", operator.address, "latest"));
  for (const call of steps.flatMap(({ call }) => call ?? [])) {
    const transaction = { from: operator.address, to: chain.escrow, data: calldata(call), nonce: toHex(nonce) };
    await chain.rpc("eth_sendTransaction", { ...transaction, gas: toHex(CALL_GAS), maxFeePerGas: toHex(10n ** 11n) });
    if (++nonce % CALLS_PER_BLOCK === 0) await chain.rpc("evm_mine");
  }
  await chain.rpc("evm_mine");

  const store = await openStore(database, { chainId: chain.chainId, escrow: chain.escrow });
  await store.write((db) =>
    insertMessages(
      db,
      steps.flatMap(({ message }) => message ?? []),
    ),
  );
  await store.close();
}

async function measure(chain: BusyChain, database: string, games: number): Promise<string[]> {
  let calls = 0;
  const provider = await startProvider(chain.url, () => void calls++, ROUND_TRIP_MS);
  const settings = { ISLAND_DATABASE: database, ISLAND_RATE_LIMIT: String(DEFAULTS.rateLimit) };
  const seconds = await using(startOracle(chain, settings), async ({ url }) => {
    const env = { ISLAND_RPC_URL: provider.url, ISLAND_ESCROW: chain.escrow, ISLAND_ORACLE_URL: url };
    const startedAt = performance.now();
    const { stdout } = await promisify(execFile)(process.execPath, [BINARY, "audit", "--json"], { env });
    const { checks, games: found } = JSON.parse(stdout) as AuditReport;
    if (found !== games || checks.some(({ status }) => status !== "passed"))
      throw new Error(`The audit is wrong: ${stdout}`);
    return (performance.now() - startedAt) / 1000;
  });
  const callsEach = calls / games;
  const bare = await using(
    runBareFetch({ ...chain, url: provider.url }, 2 + games * LOGS_PER_GAME),
    (run) => run.seconds,
  );
  provider.stop();
  return [figure(games), figure(seconds, "s"), figure(bare, "s"), atMost(3, callsEach)];
}

export async function benchAudit(): Promise<void> {
  const chain = await startChain(
    players.map(({ address }) => address),
    0,
  );
  chain.setBeat(NO_BEAT_MS);
  const database = join(newFolder(), "oracle.sqlite");
  const rows: string[][] = [];
  let games = 0;
  for (const size of SIZES) {
    for (; games < size; games += GAMES_AT_ONCE) await addGames(chain, database);
    rows.push(await measure(chain, database, games));
  }
  await chain.stop();
  printTable(["Games audited", "Time", "A bare fetch", "RPC calls a game"], rows);
}
