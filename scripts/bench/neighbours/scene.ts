// A served oracle with two games: an open one of 32 deposits, and a locked one that holds the largest Result.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { type Address, encodeFunctionData, getAddress, type Hex, toHex, zeroHash } from "viem";
import { createReferee, parseUsdc, type Referee, type Seat } from "../../../oracle/client/index.ts";
import type { WebhookEvent } from "../../../oracle/feed/formats.ts";
import { escrowAbi } from "../../../oracle/protocol/generated/escrow.ts";
import { testUsdcAbi } from "../../../oracle/protocol/generated/test-usdc.ts";
import { LIMITS, type Result } from "../../../oracle/protocol/messages.ts";
import type { Deployment } from "../../../oracle/protocol/typed-data.ts";
import { keyOf, OPERATOR_KEY, referee as account, startChain, TOKEN, until } from "../busy/chain.ts";
import { type Running, startOracle } from "../contenders.ts";

export const OPEN_GAME = 1n;
export const LOCKED_GAME = 2n;
export const BUY_IN = parseUsdc("1");

export interface Scene {
  oracle: Running;
  deployment: Deployment;
  database: string;
  referee: Referee;
  players: Address[];
  /** The one that `LOCKED_GAME` holds. */
  result: Result;
  /** The webhook's receiver never answers about a game in `hangsOn`. It notes when it first heard of each game. */
  receiver: { hangsOn: Set<string>; heardAt: Map<string, number> };
  stop: () => Promise<void>;
}

/** As many ballots as are allowed, all different, in a body that is nearly as large as is allowed. */
function largestResult(seats: Seat[]): Result {
  const word = (i: number): string => String(i).padEnd(28, "x");
  const ballots = Array.from({ length: LIMITS.ballots }, (_, i) => ({
    stage: word(i),
    voter: word(i),
    target: word(i),
  }));
  const rest = { revision: 1, rules: "benchmark", winners: ["P0"], transcriptHash: zeroHash, transcriptUri: "" };
  return { gameId: LOCKED_GAME, seats, ballots, ...rest };
}

export async function setScene(): Promise<Scene> {
  const players = Array.from({ length: LIMITS.stakedSeats }, (_, i) => getAddress(keyOf(`player ${i}`).slice(0, 42)));
  const chain = await startChain(players);
  const deployment = { chainId: chain.chainId, escrow: chain.escrow };

  const receiver: Scene["receiver"] = { hangsOn: new Set(), heardAt: new Map() };
  const server = createServer((request, response) => {
    void json(request).then((event) => {
      const gameId = (event as WebhookEvent).data.gameId ?? "";
      if (!receiver.heardAt.has(gameId)) receiver.heardAt.set(gameId, performance.now());
      if (!receiver.hangsOn.has(gameId)) response.end();
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  const folder = mkdtempSync(join(tmpdir(), "island-escrow-neighbours-"));
  const database = join(folder, "oracle.sqlite");
  const oracle = await startOracle(chain, {
    ISLAND_NETWORK: "base",
    ISLAND_DATABASE: database,
    ISLAND_OPERATOR_KEY: OPERATOR_KEY,
    ISLAND_REFEREES: account.address,
    ISLAND_WEBHOOK_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    ISLAND_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
  });
  const referee = createReferee({ ...deployment, url: oracle.url, account });

  const games = [OPEN_GAME, LOCKED_GAME];
  await Promise.all(games.map((gameId) => referee.open({ gameId, buyIn: BUY_IN })));
  await Promise.all(games.map((gameId) => referee.waitFor(gameId, "open")));
  for (const from of players) {
    const send = (to: Address, data: Hex): Promise<unknown> =>
      chain.rpc("eth_sendTransaction", { from, to, data, gas: toHex(200_000) });
    await chain.rpc("anvil_setBalance", from, toHex(10n ** 18n));
    await send(
      TOKEN,
      encodeFunctionData({ abi: testUsdcAbi, functionName: "approve", args: [chain.escrow, 2n * BUY_IN] }),
    );
    for (const gameId of games)
      await send(chain.escrow, encodeFunctionData({ abi: escrowAbi, functionName: "deposit", args: [gameId] }));
  }
  await until(async () => (await referee.game(LOCKED_GAME)).deposits.length === players.length, "the deposits");

  const seats = players.map((wallet, i): Seat => ({ name: `P${i}`, kind: "player", wallet }));
  const result = largestResult(seats);
  await referee.lock({ gameId: LOCKED_GAME, seats });
  await referee.waitFor(LOCKED_GAME, "locked");
  await referee.result(result);

  async function stop(): Promise<void> {
    await oracle.stop();
    server.close().closeAllConnections();
    await chain.stop();
    rmSync(folder, { recursive: true });
  }
  return { oracle, deployment, database, referee, players, result, receiver, stop };
}
