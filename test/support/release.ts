// What release bc483ea left in test/fixtures/bc483ea, and a story that goes on from there. The release went through
// the same story when they were written, so its webhooks are what today's must be.
// Where a function takes `from`, that may be the folder of a later release's fixtures.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { Interface } from "ethers";
import { startAnvil } from "../../oracle/demo/anvil.ts";
import { escrowAbi } from "../../oracle/protocol/generated/escrow.ts";
import { approver, keyOf, operator, PlainProvider, players, referee, USDC } from "./chain.ts";
import { embedWithKey } from "./embedded.ts";
import { ROOT, tempFolder } from "./files.ts";
import { seatsOf, sign } from "./messages.ts";
import { until } from "./wait.ts";

export const fixturesOf = (release) => join(ROOT, "test/fixtures", release);
export const FIXTURES = fixturesOf("bc483ea");
export const readFixture = (name, from = FIXTURES) => JSON.parse(readFileSync(join(from, name), "utf8"));

/** The games in the database, by where each stood when the release stopped. */
export const GAMES = {
  settled: 1n,
  cancelled: 2n,
  voided: 3n,
  /** Open again, since a player withdrew before the lock. */
  reopened: 4n,
  /** Awaits approval, and all its webhooks were delivered. */
  proposed: 5n,
  /** Its webhooks up to `locked` are pending. Its Result came while no webhook was set. */
  pending: 6n,
  /** Played from start to end while no webhook was set. */
  untold: 7n,
};

export function unpack(name, from) {
  const file = join(tempFolder(), name);
  writeFileSync(file, gunzipSync(readFileSync(join(from, `${name}.gz`))));
  return file;
}

/** A copy of the database, with its times moved as if the release had stopped `agoMs` ago. */
export function restoreDatabase(agoMs = 0, from = FIXTURES) {
  const file = unpack("oracle.db", from);
  const at = Date.now() - agoMs;
  new Database(file)
    .exec(
      `update bookmark set state = json_set(state, '$.at', ${at});
       update messages set "receivedAt" = ${at};
       update deliveries set "dueAt" = ${at} where "dueAt" is not null`,
    )
    .close();
  return file;
}

/** The chain as it was then, with a clock that moves only by `skip`, since a deadline is part of a webhook's id. */
export async function restoreChain(from = FIXTURES) {
  const { chainId, escrow } = readFixture("receipts.json", from)[0];
  const node = await startAnvil(["--auto-impersonate", "--load-state", unpack("anvil.json", from)]);
  const provider = new PlainProvider(node.url, Number(chainId));
  const rpc = (method, ...params) => provider.send(method, params);
  const readTime = async () => Number((await rpc("eth_getBlockByNumber", "latest", false)).timestamp);
  await rpc("evm_setTime", await readTime());
  await rpc("anvil_setBlockTimestampInterval", 0);
  return {
    url: node.url,
    chainId: Number(chainId),
    address: escrow,
    domain: { name: "IslandEscrow", version: "1", chainId: Number(chainId), verifyingContract: escrow },
    rpc,
    async skip(seconds) {
      await rpc("evm_setNextBlockTimestamp", (await readTime()) + seconds);
      await rpc("evm_mine");
    },
    async stop() {
      provider.destroy();
      await node.stop();
    },
  };
}

/** Starts an oracle with the settings that the release had. */
export function runWith(chain, database, webhook) {
  const options = { referees: [referee.address], database, relay: {}, publicUrl: "https://oracle.example", webhook };
  return embedWithKey(chain, options);
}

/** The webhooks that were taken, in order for each game. The time at which each was noticed is left out. */
export function webhooksByGame(hook) {
  const taken = hook.tries.map(({ headers, body }) => ({ id: headers["webhook-id"], type: body.type, ...body.data }));
  const ofGames = taken.filter(({ gameId }) => gameId !== null);
  return { ...Object.groupBy(ofGames, ({ gameId }) => gameId) };
}

/** Mines a call ahead of the operator's transaction, which must be held back by turning automine off. */
export async function overtake({ rpc, address }, from, name, ...args) {
  await until(async () => Number((await rpc("txpool_status")).pending) > 0, "the operator's transaction");
  const fee = "0x174876e800";
  await rpc("eth_sendTransaction", {
    from: from.address,
    to: address,
    data: Interface.from(escrowAbi).encodeFunctionData(name, args),
    gas: "0x40000",
    maxFeePerGas: fee,
    maxPriorityFeePerGas: fee,
  });
  await rpc("evm_mine");
  await rpc("evm_setAutomine", true);
}

async function approve(oracle, gameId) {
  const { resultHash } = (await oracle.game(gameId)).proposal;
  const settlement = { gameId, winners: [players[0].address], prize: 2_700_000n, fee: 300_000n, resultHash };
  await oracle.accept(approver, "Settlement", settlement);
}

/** A settlement, a reorg, a rotation, a new game and an expiry. Each step waits for its webhook. */
export async function carryOn(chain, oracle, hook) {
  const { rpc, domain } = chain;
  const { reopened, proposed, pending, untold } = GAMES;
  await hook.got(untold, "game.settled");
  await hook.got(pending, "game.awaiting_approval");

  await approve(oracle, proposed);
  await hook.got(proposed, "game.settled");

  const beforeLock = await rpc("evm_snapshot");
  await oracle.accept(referee, "Roster", { gameId: reopened, revision: 2, seats: seatsOf(players.slice(1, 3)) });
  await hook.got(reopened, "game.locked");
  await rpc("evm_setAutomine", false);
  await rpc("evm_revert", beforeLock);
  await chain.skip(60);
  await hook.got(reopened, "game.locking", 2);
  await until(async () => {
    await rpc("evm_mine");
    return (await oracle.game(reopened)).status === "locked";
  });
  await hook.got(reopened, "game.locked", 2);

  await approve(oracle, pending);
  await hook.got(pending, "game.settling");
  const rotation = { operator: operator.address, approver: keyOf("new approver").address, nonce: 0, deadline: 2 ** 40 };
  const signatures = await Promise.all([operator, approver].map((key) => sign(key, domain, "Rotation", rotation)));
  await overtake(chain, players[0], "rotate", rotation.operator, rotation.approver, rotation.deadline, ...signatures);
  await hook.got(pending, "game.awaiting_approval", 2);

  await oracle.accept(referee, "Open", { gameId: 8n, buyIn: USDC });
  await hook.got(8n, "game.open");

  for (const [seconds, type] of [
    [6.5 * 86_400, "alert.deadline_near"],
    [86_400, "game.expired"],
  ]) {
    await chain.skip(seconds);
    for (const gameId of [reopened, pending]) await hook.got(gameId, type);
  }
}
