import { expect } from "chai";
import { concat, MaxUint256, Signature, toBeHex } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, house, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, resultOf, seatsOf } from "../support/messages.ts";
import { assertProblem, serve } from "../support/oracle.ts";
import { authorize, holds, idle, newAgent, postDeposit as post } from "../support/relay.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
after(() => chain.stop());
const { admin, usdc, escrow } = chain;
const relaying = { operator: privateKeyToAccount(operator.privateKey), relay: {} };

const relay = async (oracle, wallet, gameId, options) =>
  post(oracle, gameId, await authorize(chain, wallet, gameId, options));

async function relayed(oracle, wallet, gameId) {
  const body = await authorize(chain, wallet, gameId);
  const answer = await post(oracle, gameId, body);
  expect(answer.status, JSON.stringify(answer.body)).to.equal(202);
  await oracle.reach(gameId, holds(wallet));
  return body;
}

/** A wallet whose code counts down from `loops`, at 26 gas each, and then accepts any signature. */
async function burner(loops, wallet) {
  const { address } = wallet ?? (await newAgent(chain));
  const code = concat(["0x62", toBeHex(loops, 3), "0x5b60019003806004", "0x57631626ba7e60e01b5f5260205ff3"]);
  await chain.rpc("anvil_setCode", address, code);
  return { address, sign: () => "0x" };
}

describe("the relay", () => {
  let oracle;
  before(async () => (oracle = await embed(chain, relaying)));
  after(() => oracle.stop());

  it("is announced in the status", async () => expect((await oracle.get("/v1/status")).body.relay).to.equal(true));

  it("thirteen agents with no ETH deposit, one is released, and seven of the twelve win", async () => {
    const { gameId } = await oracle.openGame([]);
    const agents = [];
    while (agents.length < 13) agents.push(await newAgent(chain));
    const answers = await Promise.all(agents.map((agent) => relay(oracle, agent, gameId)));
    expect(new Set(answers.map(({ status }) => status))).to.deep.equal(new Set([202]));
    const { deposits } = await oracle.reach(gameId, (game) => game.deposits.length === 13);

    const [released, ...seated] = agents;
    const depositTransaction = deposits.find(({ wallet }) => wallet === released.address).transactionHash;
    await oracle.accept(referee, "Release", { gameId, wallet: released.address, depositTransaction });
    await oracle.reach(gameId, (game) => game.payouts.length === 1);
    expect(await chain.balanceOf(released)).to.equal(USDC);

    const seats = seatsOf(seated);
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await oracle.reach(gameId, "locked");
    const won = seats.slice(0, 7);
    const result = resultOf(gameId, seats, { rules: "match", ballots: [], winners: won.map(({ name }) => name) });
    await oracle.accept(referee, "Result", result);
    const winners = won.map(({ wallet }) => wallet).sort((a, b) => (BigInt(a) < BigInt(b) ? -1 : 1));
    const resultHash = digestOf(chain.domain, "Result", result);
    await oracle.accept(approver, "Settlement", { gameId, winners, prize: 10_800_000n, fee: 1_200_000n, resultHash });
    const game = await oracle.reach(gameId, "settled");

    expect(await Promise.all(winners.map(chain.balanceOf))).to.deep.equal([1_542_858n, ...Array(6).fill(1_542_857n)]);
    expect(await Promise.all(seated.slice(7).map(chain.balanceOf))).to.deep.equal(Array(5).fill(0n));
    expect(await chain.balanceOf(house)).to.equal(1_200_000n);
    expect(game.transactions.filter(({ kind }) => kind === "deposit").length).to.equal(13);
    for (const { address } of agents) {
      expect(await chain.provider.getBalance(address)).to.equal(0n);
      expect(await chain.provider.getTransactionCount(address)).to.equal(0);
    }
  });

  it("takes any spelling of a key's signature, and each other spelling as a repeat", async () => {
    const { gameId } = await oracle.openGame([]);
    const agent = await newAgent(chain);
    const body = await authorize(chain, agent, gameId);
    const { r, s, yParity, compactSerialized, serialized } = Signature.from(body.signature);
    const order = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
    const highS = concat([r, toBeHex(order - BigInt(s), 32), toBeHex(28 - yParity)]);
    const statuses = [];
    for (const signature of [highS, compactSerialized, concat([r, s, toBeHex(yParity)]), serialized])
      statuses.push((await post(oracle, gameId, { ...body, signature })).status);
    expect(statuses).to.deep.equal([202, 200, 200, 200]);
    await oracle.reach(gameId, holds(agent));
  });

  it("takes a Safe's signature, and bounds what a wallet's code may burn", async () => {
    const { gameId } = await oracle.openGame([]);
    const safe = await deploySafe(admin);
    await chain.send(admin, usdc, "mint", safe.address, USDC);
    const oneOwner = { address: safe.address, sign: (digest) => safe.sign(digest, safe.owners.slice(0, 1)) };
    assertProblem(await relay(oracle, oneOwner, gameId), 401, "bad_signature", /ERC-1271/);
    await relayed(oracle, safe, gameId);

    assertProblem(await relay(oracle, await burner(20_000), gameId), 403, "relay_too_costly", /500000 at most/);
    assertProblem(await relay(oracle, await burner(1_000_000), gameId), 401, "bad_signature");
    const wordy = { ...(await burner(1)), sign: () => `0x${"ab".repeat(2049)}` };
    assertProblem(await relay(oracle, wordy, gameId), 403, "relay_too_costly", /2049 bytes/);
    await relayed(oracle, await burner(11_000), gameId);
    const { hash } = (await oracle.game(gameId)).transactions.at(-1);
    expect((await chain.provider.getTransaction(hash)).gasLimit).to.equal(500_000n);
  });

  it("a wallet that turns greedy after each simulation burns the cap three times, and no more", async () => {
    const { gameId } = await oracle.openGame([]);
    const wallet = await burner(1);
    const nonce = await chain.operatorNonce();
    for (const life of [1000, 2000, 3000]) {
      await idle(oracle);
      await chain.rpc("evm_setAutomine", false);
      expect((await relay(oracle, wallet, gameId, { life })).status).to.equal(202);
      const { hash } = await until(async () => (await chain.pending())[0]);
      await burner(10_000_000, wallet);
      await chain.rpc("evm_mine");
      await chain.rpc("evm_setAutomine", true);
      const { status, gasUsed } = await chain.receiptOf(hash);
      expect(status).to.equal("0x0");
      expect(Number(gasUsed), gasUsed).to.be.at.most(500_000);
      await burner(1, wallet);
    }
    await idle(oracle);
    assertProblem(await relay(oracle, wallet, gameId), 403, "relay_cap_reached", /3 for one wallet/);
    expect(await chain.operatorNonce()).to.equal(nonce + 3);
  });

  it("names the cause of each refusal, and sends nothing", async () => {
    const { gameId } = await oracle.openGame([players[0]]);
    const locked = await oracle.lockedGame();
    const [agent, poor] = [await newAgent(chain), await newAgent(chain, USDC - 1n)];
    const body = await authorize(chain, agent, gameId);
    const nonce = await chain.operatorNonce();

    assertProblem(await relay(oracle, poor, gameId), 409, "insufficient_balance", /0\.999999 USDC.*1\.00 USDC/);
    assertProblem(await relay(oracle, agent, gameId, { life: -1 }), 409, "authorization_expired");
    assertProblem(await relay(oracle, players[0], gameId), 409, "already_deposited");
    assertProblem(await relay(oracle, agent, locked.gameId), 409, "wrong_status", /is locked/);
    assertProblem(await relay(oracle, agent, 404_404n), 404, "unknown_game");
    assertProblem(await relay(oracle, agent, gameId, { value: 1n }), 401, "bad_signature", /USD Coin version 2/);
    assertProblem(await post(oracle, gameId, { ...body, wallet: stranger.address }), 401, "bad_signature");
    assertProblem(await post(oracle, gameId, { ...body, signature: "0x12" }), 401, "bad_signature", /no address/);
    assertProblem(await post(oracle, gameId, { ...body, validBefore: "soon" }), 400, "invalid_message", /validBefore/);

    for (const frozen of [agent.address, chain.address]) {
      await chain.send(admin, usdc, "blacklist", frozen);
      expect(assertProblem(await post(oracle, gameId, body), 409, "wallet_frozen").wallets).to.deep.equal([frozen]);
      await chain.send(admin, usdc, "unBlacklist", frozen);
    }
    await chain.send(admin, usdc, "pause");
    assertProblem(await post(oracle, gameId, body), 409, "token_paused");
    await chain.send(admin, usdc, "unpause");
    expect(await chain.operatorNonce()).to.equal(nonce);
  });

  it("never undoes a refund", async () => {
    const { gameId } = await oracle.openGame([players[0]]);
    const spare = await authorize(chain, players[0], gameId);
    await chain.send(players[0], escrow, "refund", gameId);
    assertProblem(await post(oracle, gameId, spare), 409, "deposit_refunded");

    const agent = await newAgent(chain);
    const body = await relayed(oracle, agent, gameId);
    await chain.giveEth(agent);
    await chain.send(agent, escrow, "refund", gameId);
    expect((await post(oracle, gameId, body)).status).to.equal(200);
    assertProblem(await relay(oracle, agent, gameId, { life: 7200 }), 409, "authorization_used");
    expect(await chain.balanceOf(agent)).to.equal(USDC);
  });
});

describe("without a relay", () => {
  it("an oracle with the relay off, or with no key, says so", async () => {
    const [off, keyless] = [await embed(chain), await embed(chain, { relay: {} })];
    afterTest(() => Promise.all([off.stop(), keyless.stop()]));
    assertProblem(await relay(off, players[0], 1n), 403, "relay_off");
    assertProblem(await relay(keyless, players[0], 1n), 403, "read_only");
  });
});

/** Relays a deposit that the operator cannot pay for, which holds up the sender until `resume`. */
async function holdUp(oracle, gameId) {
  const agent = await newAgent(chain);
  await idle(oracle);
  await chain.giveEth(operator, 0n);
  const body = await authorize(chain, agent, gameId);
  expect((await post(oracle, gameId, body)).status).to.equal(202);
  await oracle.reach(gameId, (game) => game.transactions.at(-1).finality === "pending");
  return { agent, body, resume: () => chain.giveEth(operator) };
}

onEachDatabase(({ newDatabase }) => {
  it("the caps hold across replicas and restarts", async () => {
    const options = { ...relaying, database: await newDatabase(), relay: { perGame: 2, perDay: 3 } };
    const replicas = [await embed(chain, options), await embed(chain, options)];
    const [first, second] = [await replicas[0].openGame([]), await replicas[0].openGame([])];
    const agents = [await newAgent(chain), await newAgent(chain), await newAgent(chain), await newAgent(chain)];
    const answers = await Promise.all(agents.map((agent, i) => relay(replicas[i % 2], agent, first.gameId)));
    await replicas[0].reach(first.gameId, (game) => game.deposits.length === 2);
    for (const replica of replicas) await replica.stop();
    expect(answers.map(({ status }) => status).sort()).to.deep.equal([202, 202, 403, 403]);

    const caps = { ISLAND_RELAY: "true", ISLAND_RELAY_PER_GAME: "2", ISLAND_RELAY_PER_DAY: "3" };
    const oracle = await serve(chain, { ...caps, ISLAND_DATABASE: options.database });
    afterTest(() => oracle.stop());
    assertProblem(await relay(oracle, players[0], first.gameId), 403, "relay_cap_reached", /2 for game/);
    await relayed(oracle, players[0], second.gameId);
    assertProblem(await relay(oracle, players[1], second.gameId), 403, "relay_cap_reached", /3 in 24 hours/);
  });

  it("a queue outlives a restart, yields to a lock, and drops what can no longer succeed", async () => {
    let oracle = await embed(chain, { ...relaying, database: await newDatabase() });
    afterTest(() => oracle.stop());
    const [{ gameId }, closing] = [await oracle.openGame([]), await oracle.openGame()];
    const queued = {};
    const { agent: reverted, body, resume } = await holdUp(oracle, gameId);
    for (const name of ["frozen", "refunded", "expired", "late", "sound"]) {
      const agent = await newAgent(chain);
      const id = name === "late" ? closing.gameId : gameId;
      const body = await authorize(chain, agent, id, { life: name === "expired" ? 300 : 3600 });
      expect((await post(oracle, id, body)).status).to.equal(202);
      queued[name] = { agent, again: () => post(oracle, id, body) };
    }
    assertProblem(await relay(oracle, queued.sound.agent, gameId, { life: 99 }), 409, "already_deposited", /its way/);
    await oracle.accept(referee, "Roster", { gameId: closing.gameId, revision: 1, seats: closing.seats });
    await oracle.stop();

    const frozen = [reverted, queued.frozen.agent];
    for (const { address } of frozen) await chain.send(admin, usdc, "blacklist", address);
    await chain.giveEth(queued.refunded.agent);
    await chain.send(queued.refunded.agent, usdc, "approve", chain.address, MaxUint256);
    await chain.deposit(queued.refunded.agent, gameId);
    await chain.send(queued.refunded.agent, escrow, "refund", gameId);
    await chain.skip(400);
    const nonce = await chain.operatorNonce();
    await resume();
    oracle = await embed(chain, oracle.settings);

    await oracle.reach(gameId, holds(queued.sound.agent));
    // A revert leaves no event, so it is listed as pending until the sender has its receipt.
    await idle(oracle);
    const game = await oracle.game(gameId);
    const nonceOf = async ({ transactions }) => (await chain.provider.getTransaction(transactions.at(-1).hash)).nonce;
    expect([await nonceOf(await oracle.game(closing.gameId)), await nonceOf(game)]).to.deep.equal([
      nonce + 1,
      nonce + 2,
    ]);
    expect(game.problem).to.equal(null);
    assertProblem(await queued.frozen.again(), 409, "wallet_frozen");
    assertProblem(await queued.expired.again(), 409, "authorization_expired");
    assertProblem(await queued.late.again(), 409, "wrong_status");

    for (const { address } of frozen) await chain.send(admin, usdc, "unBlacklist", address);
    assertProblem(await queued.frozen.again(), 409, "relay_failed");
    assertProblem(await post(oracle, gameId, body), 409, "relay_failed");
    await relayed(oracle, reverted, gameId);
    expect(await chain.operatorNonce()).to.equal(nonce + 4);
    for (const name of ["frozen", "refunded", "expired", "late"])
      expect(await chain.balanceOf(queued[name].agent), name).to.equal(USDC);
  });
});
