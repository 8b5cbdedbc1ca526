// A database with many finished games, and a chain that fits it. Ten games are played for real, and then multiplied.
import { once } from "node:events";
import { createServer } from "node:http";
import { toBeHex, toQuantity, ZeroHash } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { isPostgres } from "../../oracle/store/postgres.ts";
import { createStore } from "../../oracle/store/store.ts";
import { countPendingDeliveries } from "../../oracle/store/watch.ts";
import { IDS_PER_COPY, multiply } from "../../scripts/bench/stored/multiply.ts";
import { approver, operator, players, referee, startChain } from "./chain.ts";
import { newClock } from "./clock.ts";
import { embed } from "./embedded.ts";
import { SECRET } from "./receiver.ts";
import { authorize, holds, idle, postDeposit } from "./relay.ts";
import { until } from "./wait.ts";

export const GAMES_PER_COPY = 10;

/** The regular plays in every game, and the rival in most. Each ten games have a guest of their own. */
export const [regular, rival, guest] = players;

/** The escrow's slot with the operator in its low 160 bits, and the number of calls above that. */
const ACTIVITY_SLOT = toBeHex(2, 32);

export async function relay(chain, oracle, wallet, gameId) {
  const { status, body } = await postDeposit(oracle, gameId, await authorize(chain, wallet, gameId, { life: 86_400 }));
  if (status !== 202) throw new Error(body.detail);
}

async function playSeed(chain, oracle, clock) {
  const table = [regular, rival, guest];
  const pair = [regular, guest];
  const ended = (status) => (game) => game.status === status && game.deposits.every((one) => one.status === "refunded");
  const reject = ({ gameId, resultHash }) =>
    oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "No." });
  const settle = async ({ gameId, settlement }) => {
    await oracle.accept(approver, "Settlement", settlement);
    await oracle.reach(gameId, "settled");
  };

  const [credited] = await Promise.all([
    oracle.proposedGame([rival, regular], {}, { gameId: 1n }),
    oracle.settledGame(table, { gameId: 2n }),
    oracle.settledGame(table, { gameId: 3n }),
    oracle.settledGame(pair, { gameId: 4n }),
    oracle.settledGame([rival, regular], { gameId: 5n }),

    oracle.openGame([], { gameId: 6n }).then(async ({ gameId }) => {
      for (const wallet of table) await relay(chain, oracle, wallet, gameId);
      await oracle.reach(gameId, (game) => table.every((wallet) => holds(wallet)(game)));
      await oracle.accept(referee, "Cancel", { gameId, reason: "Too few came." });
      await oracle.reach(gameId, ended("cancelled"));
    }),
    oracle.lockedGame(pair, { gameId: 7n }).then(async ({ gameId }) => {
      await oracle.accept(approver, "Void", { gameId, resultHash: ZeroHash });
      await oracle.reach(gameId, ended("cancelled"));
    }),
    // These three will expire: one open, one rejected, and one whose lock was held up.
    oracle.openGame([regular, rival], { gameId: 8n }),
    oracle.proposedGame([regular, rival], {}, { gameId: 9n }).then(reject),
  ]);
  await holdUpLock(chain, oracle, await oracle.openGame(pair, { gameId: 10n }));

  // The token refuses a prize, which becomes a credit that is claimed later.
  await chain.send(chain.admin, chain.usdc, "blacklist", rival.address);
  await settle(credited);
  await chain.send(chain.admin, chain.usdc, "unBlacklist", rival.address);
  await until(async () => (clock.jump(61_000), (await chain.escrow.creditOf(rival.address)) === 0n));
  await idle(oracle);

  await chain.skip(31 * 86_400);
  for (const gameId of [8n, 9n, 10n]) await oracle.reach(gameId, ended("expired"));
  await idle(oracle);
}

/** The operator has no ETH for a while, which leaves a failure on record. */
async function holdUpLock(chain, oracle, { gameId, seats }) {
  await idle(oracle);
  await chain.giveEth(operator, 0n);
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await oracle.reach(gameId, ({ problem }) => problem);
  await chain.giveEth(operator);
  await oracle.reach(gameId, "locked");
}

/** `settings` start an oracle on it, and `firstFreeId` is for the games that the caller adds. */
export async function grow(database, games) {
  // The copies need earlier blocks than the seed's.
  const chain = await startChain({ anvilArgs: ["--number", "10000000"] });
  // Games are played side by side, and the node can give one nonce to two deposits that a wallet sends at once.
  const { deposit } = chain;
  let lastDeposit = Promise.resolve();
  chain.deposit = (wallet, gameId) => (lastDeposit = lastDeposit.then(() => deposit(wallet, gameId)));
  const receiver = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const webhook = { url: `http://127.0.0.1:${receiver.address().port}`, secret: SECRET };
  const settings = { database, operator: privateKeyToAccount(operator.privateKey), relay: {}, webhook };

  const clock = newClock();
  const oracle = await embed(chain, { ...settings, clock });
  const store = createStore(database);
  await oracle.ready();
  await playSeed(chain, oracle, clock);
  const told = (db) => db.selectFrom("deliveries").select("id").where("code", "=", "expired").execute();
  await until(async () => (await store.read(told)).length === 3 && (await store.read(countPendingDeliveries)) === 0);
  await oracle.stop();

  const copies = games / GAMES_PER_COPY;
  const plan = { copies, guest: guest.address, isPostgres: isPostgres(database) };
  const { calls, nonces } = await store.write((db) => multiply(db, plan));
  await store.close();

  const activity = BigInt(await chain.provider.getStorage(chain.address, ACTIVITY_SLOT));
  const added = BigInt(calls) - BigInt.asUintN(48, activity >> 160n);
  await chain.rpc("anvil_setStorageAt", chain.address, ACTIVITY_SLOT, toBeHex(activity + (added << 160n), 32));
  await chain.rpc("anvil_setNonce", operator.address, toQuantity(nonces));
  await chain.rpc("evm_mine");

  const stop = () => (receiver.close().closeAllConnections(), chain.stop());
  return { chain, settings, copies, firstFreeId: BigInt(copies * IDS_PER_COPY), stop };
}
