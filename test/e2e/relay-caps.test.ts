// What counts against the relay's caps, and what the verdict, the Roster and the relay say of a released deposit.
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { assertProblem } from "../support/oracle.ts";
import { startProxy } from "../support/proxy.ts";
import { authorize, holds, idle, newAgent, postDeposit } from "../support/relay.ts";
import { newContractWallet } from "../support/wallets.ts";

const chain = await startChain();
after(() => chain.stop());

async function start(relay, options) {
  const oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey), relay, ...options });
  afterTest(() =>
    chain
      .giveEth(operator)
      .then(() => idle(oracle))
      .finally(oracle.stop),
  );
  return { oracle, gameId: (await oracle.openGame([])).gameId };
}

const relay = async (oracle, wallet, gameId, options) =>
  postDeposit(oracle, gameId, await authorize(chain, wallet, gameId, options));

async function accepted(...args) {
  const { status, body } = await relay(...args);
  expect(status, JSON.stringify(body)).to.equal(202);
}

/** Moves the wallet's buy-in to a fresh wallet, and returns that. */
async function passOn(wallet) {
  const next = await newAgent(chain, 0n);
  await chain.giveEth(wallet);
  await chain.send(wallet, chain.usdc, "transfer", next.address, USDC);
  return next;
}

/** Keeps the sender on a call that the operator cannot pay for, so that requests queue up. */
async function holdUp(oracle) {
  const { gameId } = await oracle.openGame([]);
  await idle(oracle);
  await chain.giveEth(operator, 0n);
  await oracle.accept(referee, "Cancel", { gameId, reason: "" });
  await oracle.reach(gameId, ({ problem }) => problem?.code === "operator_unfunded");
}

it("a wallet with no buy-in costs one read, and counts for nothing", async () => {
  const proxy = await startProxy(chain.url);
  const { oracle, gameId } = await start({ perGame: 1, perDay: 1 }, { rpcUrls: [proxy.url] });
  afterTest(proxy.stop);
  const empty = [
    await newAgent(chain, 0n),
    await newAgent(chain, USDC - 1n),
    await newContractWallet(chain, { balance: 0n }),
  ];
  for (const wallet of empty) {
    assertProblem(await relay(oracle, wallet, gameId), 409, "insufficient_balance");
    const digits = wallet.address.slice(2).toLowerCase();
    const about = proxy.calls.filter(({ params }) => JSON.stringify(params).toLowerCase().includes(digits));
    expect(about.map(({ method }) => method)).to.deep.equal(["eth_call"]);
  }
  await accepted(oracle, await newAgent(chain), gameId);
});

onEachDatabase(({ newDatabase }) => {
  it("one buy-in that is passed from wallet to wallet fills no cap, even while the sender is held up", async () => {
    const { oracle, gameId } = await start({ perGame: 2, perDay: 3 }, { database: await newDatabase() });
    const other = await oracle.openGame([]);
    await holdUp(oracle);
    const nonce = await chain.operatorNonce();
    let wallet = await newAgent(chain);
    for (const id of [gameId, gameId, gameId, other.gameId, other.gameId]) {
      await accepted(oracle, wallet, id);
      wallet = await passOn(wallet);
    }
    const honest = [await newAgent(chain), await newAgent(chain), await newAgent(chain)];
    await accepted(oracle, honest[0], gameId);
    await accepted(oracle, honest[1], gameId);
    assertProblem(await relay(oracle, honest[2], gameId), 403, "relay_cap_reached", /2 for game/);
    await accepted(oracle, honest[2], other.gameId);
    assertProblem(await relay(oracle, wallet, other.gameId), 403, "relay_cap_reached", /3 in 24 hours/);

    await chain.giveEth(operator);
    await oracle.reach(other.gameId, holds(honest[2]));
    await idle(oracle);
    expect(await chain.operatorNonce()).to.equal(nonce + 1 + honest.length);
  });
});

describe("the caps", () => {
  it("a request that expires, or whose wallet deposits for itself, or whose game ends, gives its place back", async () => {
    const { oracle, gameId } = await start({ perGame: 1, perDay: 1 });
    const ended = await oracle.openGame([]);
    await holdUp(oracle);
    await accepted(oracle, await newAgent(chain), ended.gameId);
    assertProblem(await relay(oracle, players[0], gameId), 403, "relay_cap_reached");
    await oracle.accept(referee, "Cancel", { gameId: ended.gameId, reason: "" });
    await accepted(oracle, players[0], gameId);
    await chain.deposit(players[0], gameId);
    await accepted(oracle, players[1], gameId, { life: 300 });
    await chain.skip(400);
    await accepted(oracle, players[2], gameId);
  });

  it("a deposit that is taken back frees its place in the game, but the operator's spending stays bounded", async () => {
    const { oracle, gameId } = await start({ perGame: 1, perDay: 5 });
    let wallet = await newAgent(chain);
    async function churn(id) {
      await accepted(oracle, wallet, id);
      await oracle.reach(id, holds(wallet));
      await chain.giveEth(wallet);
      await chain.send(wallet, chain.escrow, "refund", id);
      wallet = await passOn(wallet);
    }
    for (let round = 0; round < 4; round++) await churn(gameId);
    assertProblem(await relay(oracle, wallet, gameId), 403, "relay_cap_reached", /4 transactions for game/);
    const next = await oracle.openGame([]);
    await churn(next.gameId);
    assertProblem(await relay(oracle, wallet, next.gameId), 403, "relay_cap_reached", /5 in 24 hours/);
  });

  it("the verdict advises no deposit that the relay would refuse", async () => {
    const { oracle, gameId } = await start({});
    const [agent, other, locked] = [await newAgent(chain), await oracle.openGame([]), await oracle.lockedGame()];
    await holdUp(oracle);
    await accepted(oracle, agent, gameId);
    for (const [query, advice] of [
      ["", /on its way through the relay/],
      [`?gameId=${gameId}`, /on its way through the relay/],
      [`?gameId=${other.gameId}`, /Deposit the buy-in/],
      [`?gameId=${locked.gameId}`, /That game is locked/],
    ]) {
      const { reason, detail } = await oracle.verdict(agent, query);
      expect(reason).to.equal("no_deposit");
      expect(detail).to.match(advice);
    }
  });

  it("a released deposit is a no for the verdict, the Roster and the relay, before its refund is mined", async () => {
    const { oracle, gameId: elsewhere } = await start({});
    const [released, staying] = players.slice(3);
    const { gameId, seats, depositTransactions } = await oracle.openGame([released, staying]);
    await holdUp(oracle);
    expect((await oracle.verdict(released, `?gameId=${gameId}`)).ok).to.equal(true);
    await oracle.accept(referee, "Release", {
      gameId,
      wallet: released.address,
      depositTransaction: depositTransactions[0],
    });

    for (const query of ["", `?gameId=${gameId}`, `?referee=${referee.address}`]) {
      const { ok, reason, detail, deposits } = await oracle.verdict(released, query);
      expect([ok, reason, deposits[0].status]).to.deep.equal([false, "refunded", "held"]);
      expect(detail).to.match(/released by the referee, and is on its way back/);
    }
    expect((await oracle.verdict(released, `?gameId=${elsewhere}`)).reason).to.equal("no_deposit");
    expect((await oracle.verdict(staying)).ok).to.equal(true);
    const roster = { gameId, revision: 1, seats };
    expect(assertProblem(await oracle.send(referee, "Roster", roster), 409, "not_a_depositor").wallets).to.deep.equal([
      released.address,
    ]);
    const prepared = await oracle.get(`/v1/games/${gameId}/authorization?wallet=${released.address}`);
    for (const answer of [prepared, await relay(oracle, released, gameId)])
      assertProblem(answer, 409, "deposit_released");

    // The Release names one deposit, so the wallet's next one is good again.
    await chain.send(released, chain.escrow, "refund", gameId);
    expect((await oracle.verdict(released)).detail).to.match(/was refunded/);
    await chain.deposit(released, gameId);
    expect((await oracle.verdict(released)).ok).to.equal(true);
    await oracle.accept(referee, "Roster", roster);
  });
});
