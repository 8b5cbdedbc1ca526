// Many games at once against real oracle processes, which are killed at random, behind a provider that misbehaves, on
// a node with Base's chain id, pace and rules that reorganises now and then. The seed decides the games and the faults,
// but not how the processes interleave.
import { expect } from "chai";
import { getAddress, ZeroHash } from "ethers";
import { approver, house, operator, players, referee, startChain, USDC } from "./chain.ts";
import * as faults from "./faults.ts";
import { digestOf, pathOf, resultOf, seatsOf, sign, toJson } from "./messages.ts";
import { serve, serveSettings } from "./oracle.ts";
import { PROVIDER_KEY, startProxy } from "./proxy.ts";
import { sleep, until } from "./wait.ts";

const PATIENCE_MS = 240_000;
const GAMES_AT_ONCE = 12;
const ENDS = ["won", "won", "revised", "void", "cancelled", "unapproved"];

export async function simulate({ seed, games, kills, replicas = 1, database, onProgress = () => {} }) {
  const started = Date.now();
  const chain = await startChain({
    network: "base",
    anvilArgs: ["--prune-history", "64"],
  });
  for (const { address } of players)
    await chain.send(chain.admin, chain.usdc, "mint", address, 10n * USDC * BigInt(games));
  const proxy = await startProxy(chain.url);
  const env = { ...serveSettings(chain), ISLAND_RPC_URL: proxy.url, ...(database && { ISLAND_DATABASE: database }) };
  const oracles = await Promise.all(Array.from({ length: replicas }, () => serve(chain, env)));
  const random = faults.seeded(seed);
  proxy.faults = [
    ...faults.everything(random),
    faults.sometimes(random, 0.1, faults.sendErrs(random)),
    faults.sometimes(random, 0.02, faults.sendDropped),
    faults.baseRules,
  ];

  const world = { chain, oracles, random, acknowledged: [], counts: { games: 0, kills: 0, reorgs: 0, verdicts: 0 } };
  const holders = [...players, house].map(({ address }) => address);
  const due = Object.fromEntries(
    await Promise.all(holders.map(async (holder) => [holder, await chain.balanceOf(holder)])),
  );
  const plans = Array.from({ length: games }, (_, i) => planGame(BigInt(i + 1), faults.seeded(`${seed} game ${i}`)));
  let [playing, running] = [true, true];
  const sequencer = runSequencer(world, { isPlaying: () => playing, isRunning: () => running });

  try {
    const queue = plans.values();
    const tables = Array.from({ length: GAMES_AT_ONCE }, async () => {
      for (const plan of queue) {
        await playGame(world, plan, due);
        world.counts.games++;
        onProgress(world.counts);
      }
    });
    const played = Promise.all(tables).finally(() => (playing = false));
    await Promise.all([played, killNowAndThen(world, { games, kills }, () => playing)]);

    proxy.faults = [faults.baseRules];
    await checkBooks(world, plans, due);
    const transactions = await checkOperator(world, plans);
    for (const oracle of oracles) expect(oracle.running.stdout + oracle.running.stderr).to.not.include(PROVIDER_KEY);
    return {
      ...world.counts,
      messages: world.acknowledged.length,
      transactions,
      rpcCalls: proxy.calls.length,
      seconds: Math.round((Date.now() - started) / 1000),
    };
  } catch (error) {
    // At once, since the runner holds its report until the run on the other database has ended too.
    console.error(error, world.counts, ...oracles.map((oracle) => `\n${oracle.running.stdout.slice(-4000)}`));
    throw error;
  } finally {
    playing = running = false;
    await sequencer;
    await Promise.all(oracles.map((oracle) => oracle.kill()));
    proxy.stop();
    await chain.stop();
  }
}

function planGame(gameId, random) {
  const wallets = players.filter((_, i) => i < 3 || random() < 0.3);
  const [released, unseated] = [random() < 0.3 && wallets.pop(), random() < 0.3 && wallets.pop()];
  return {
    gameId,
    buyIn: USDC + BigInt(Math.floor(random() * 10)),
    seated: wallets,
    released,
    unseated,
    end: ENDS[Math.floor(random() * ENDS.length)],
  };
}

/** Asks a random replica, again and again, until `isAnswer` takes what one says. */
async function ask({ oracles, random }, request, isAnswer) {
  let last;
  return until(
    async () => {
      last = await request(oracles[Math.floor(random() * oracles.length)]).catch(() => undefined);
      expect(last?.status, toJson(last?.body)).to.not.equal(500);
      if (last && isAnswer(last)) return last.body;
      await sleep(400);
    },
    () => `another answer than ${toJson(last?.body)}`,
    PATIENCE_MS,
  );
}

async function playGame(world, { gameId, buyIn, seated, released, unseated, end }, due) {
  const { chain } = world;
  const reach = (isThere) =>
    ask(
      world,
      (oracle) => oracle.get(`/v1/games/${gameId}`),
      ({ status, body }) => status === 200 && isThere(body),
    );

  // A reorg can take a game back a step, so a 409 is waited out like a 503.
  async function send(wallet, type, fields) {
    const message = { gameId, ...fields };
    const body = { message, signature: await sign(wallet, chain.domain, type, message) };
    await ask(
      world,
      (oracle) => oracle.post(pathOf(type, gameId), body),
      ({ status }) => status < 300,
    );
    world.acknowledged.push({ path: pathOf(type, gameId), body });
  }

  await send(referee, "Open", { buyIn });
  await reach(({ status }) => status === "open");
  const depositors = [...seated, released, unseated].filter(Boolean);
  for (const wallet of depositors) {
    const { transactionHash, blockNumber } = await deposit(world, wallet, gameId);
    await ask(
      world,
      (oracle) => oracle.get(`/v1/deposits/${wallet.address}?gameId=${gameId}`),
      ({ status, body }) => {
        world.counts.verdicts++;
        expect(status !== 200 || body.ok || Number(body.asOfBlock) < Number(blockNumber), `a false no: ${toJson(body)}`)
          .to.be.ok;
        return body.ok;
      },
    );
    if (wallet === released)
      await send(referee, "Release", { wallet: wallet.address, depositTransaction: transactionHash });
  }

  const seats = seatsOf(seated);
  if (end === "cancelled") await send(referee, "Cancel", { reason: "" });
  else {
    await send(referee, "Roster", { revision: 1, seats });
    await reach(({ status }) => status === "locked");
    let result = resultOf(gameId, seats, end === "void" ? { winners: [] } : {});
    await send(referee, "Result", result);
    if (end === "revised") {
      await send(approver, "Rejection", { resultHash: digestOf(chain.domain, "Result", result), reason: "no" });
      await send(referee, "Result", (result = { ...result, revision: 2, winners: [seats.at(-1).name] }));
    }
    const resultHash = digestOf(chain.domain, "Result", result);
    if (end === "void") await send(approver, "Void", { resultHash: gameId % 2n ? resultHash : ZeroHash });
    else for (const { address } of seated) due[address] -= buyIn;
    if (end === "won" || end === "revised") {
      const { wallet } = seats.find(({ name }) => name === result.winners[0]);
      const pot = buyIn * BigInt(seats.length);
      await send(approver, "Settlement", { winners: [wallet], prize: pot - pot / 10n, fee: pot / 10n, resultHash });
      due[wallet] += pot - pot / 10n;
      due[house.address] += pot / 10n;
    }
  }
  const refunds = depositors.length - (end === "void" || end === "cancelled" ? 0 : seated.length);
  await reach(
    ({ status, payouts }) =>
      status === FINAL[end] && payouts.filter(({ kind }) => kind === "refund").length === refunds,
  );
}

const FINAL = {
  won: "settled",
  revised: "settled",
  void: "cancelled",
  cancelled: "cancelled",
  unapproved: "awaiting_approval",
};

/** It reverts only while a reorg has the game's opening out. Sends take turns, since the same wallets play every game. */
function deposit(world, wallet, gameId) {
  const { chain } = world;
  return until(
    async () => {
      world.turn = Promise.resolve(world.turn).then(() => chain.submit(wallet, chain.escrow, "deposit", gameId));
      const hash = await world.turn;
      await sleep(200);
      const receipt = await chain.receiptOf(hash);
      return receipt.status === "0x1" && receipt;
    },
    `a deposit in game ${gameId}`,
    PATIENCE_MS,
  );
}

/** Spreads the kills over the games. With replicas, the others must get on with the work in the meantime. */
async function killNowAndThen({ oracles, chain, random, counts }, { games, kills }, isPlaying) {
  while (counts.kills < kills && isPlaying()) {
    await sleep(random() * 1500);
    if (counts.kills > (1.1 * kills * (counts.games + GAMES_AT_ONCE)) / games) continue;
    const i = Math.floor(random() * oracles.length);
    const { code, stdout, stderr } = await oracles[i].kill();
    expect(code, `an oracle had ended by itself:\n${stdout.slice(-2000)}${stderr}`).to.equal("SIGKILL");
    expect(stdout + stderr).to.not.include(PROVIDER_KEY);
    counts.kills++;
    // A start can meet so many faults in a row that it gives up, and a supervisor would then start it again.
    oracles[i] = await until(
      () => serve(chain, oracles[i].env, { ready: false }).catch(() => false),
      "an oracle to start",
    );
  }
}

/**
 * Makes a block every 200 ms. Now and then, it replaces the last ones with empty ones, where that takes out the
 * operator's transactions and no player's. Anvil's own miner is off, since it corrupts the chain if it meets a reorg.
 */
async function runSequencer({ chain, random, counts }, { isPlaying, isRunning }) {
  await chain.rpc("evm_setAutomine", false);
  for (let replaceable = 0, time = 0; isRunning();) {
    const beat = sleep(200);
    await chain.rpc("evm_mine", Math.max(time, Math.floor(Date.now() / 1000)));
    const { transactions } = await chain.rpc("eth_getBlockByNumber", "latest", true);
    replaceable = transactions.every(({ from }) => getAddress(from) === operator.address) ? replaceable + 1 : 0;
    if (isPlaying() && replaceable > 0 && transactions.length > 0 && random() < 0.06) {
      await chain.rpc("anvil_reorg", Math.min(replaceable, 3), []);
      counts.reorgs++;
    }
    time = Number((await chain.rpc("eth_getBlockByNumber", "latest", false)).timestamp);
    await beat;
  }
}

/** Every wallet has what the acknowledged messages give it, to the unit, and the oracle has kept each of them. */
async function checkBooks(world, plans, due) {
  const { chain, acknowledged } = world;
  const held = plans
    .filter(({ end }) => end === "unapproved")
    .reduce((sum, { buyIn, seated }) => sum + buyIn * BigInt(seated.length), 0n);
  await until(
    async () => (await chain.balanceOf(chain.address)) === held,
    "the last reorg's transactions to be mined again",
    PATIENCE_MS,
  );
  for (const [holder, balance] of Object.entries(due)) expect(await chain.balanceOf(holder), holder).to.equal(balance);

  for (let i = 0; i < acknowledged.length; i += 50) {
    const resend = ({ path, body }) =>
      ask(
        world,
        (oracle) => oracle.post(path, body),
        ({ status }) => status !== 503 && (expect(status, path).to.equal(200), true),
      );
    await Promise.all(acknowledged.slice(i, i + 50).map(resend));
  }
  const indexed = Object.fromEntries(Object.keys(due).map((holder) => [holder, 0n]));
  const transferred = { ...indexed };
  for (const { gameId, end } of plans) {
    const game = await ask(
      world,
      (oracle) => oracle.get(`/v1/games/${gameId}`),
      ({ body }) => body.status === FINAL[end],
    );
    for (const { wallet, amount } of game.payouts) indexed[wallet] += BigInt(amount);
  }
  for (const { args } of await chain.usdc.queryFilter(chain.usdc.filters.Transfer(chain.address)))
    transferred[args.to] += args.value;
  expect(indexed).to.deep.equal(transferred);
}

/** Each of the operator's nonces went to one call that was due and succeeded: none was sent twice, or unapproved. */
async function checkOperator({ chain }, plans) {
  const events = await chain.escrow.queryFilter("*");
  const byGame = Map.groupBy(events, ({ args }) => args.gameId);
  for (const { gameId, end } of plans) {
    const steps = byGame
      .get(gameId)
      .map(({ eventName }) => eventName)
      .filter((name) => name !== "Deposited" && name !== "Refunded");
    const expected = { cancelled: ["Cancelled"], void: ["Locked", "Cancelled"], unapproved: ["Locked"] }[end] ?? [
      "Locked",
      "Settled",
    ];
    expect(steps, `game ${gameId}`).to.deep.equal(["Opened", ...expected]);
  }
  const calls = new Set(
    events
      .filter(({ eventName }) => !["Deposited", "Activity", "Rotated"].includes(eventName))
      .map(({ transactionHash }) => transactionHash),
  );
  expect(await chain.operatorNonce()).to.equal(calls.size);
  return calls.size;
}
