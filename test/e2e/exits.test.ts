// A player with no ETH gets out, and sees what their games have come to.
import { expect } from "chai";
import { concat, id, toQuantity } from "ethers";
import { connect, parseReceipt, verifyReceipt } from "../../oracle/audit/index.ts";
import { SYSTEM_CLOCK } from "../../oracle/protocol/time.ts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { playerOf } from "../support/clients.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ask } from "../support/graphql.ts";
import { afterTest } from "../support/lifetime.ts";
import { announcementOf, seatsOf, sign } from "../support/messages.ts";
import { assertProblem, chainSettings } from "../support/oracle.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";
import { authorize, holds, idle, newAgent, postDeposit } from "../support/relay.ts";
import { until } from "../support/wait.ts";
import { newContractWallet } from "../support/wallets.ts";

const chain = await startChain();
after(chain.stop);
const connected = await connect({ rpcUrls: [chain.url] });
const [ash, birch] = players;

async function run(options = {}) {
  const oracle = await embedWithKey(chain, { relay: {}, ...options });
  let stopped;
  const stop = () => (stopped ??= oracle.stop());
  afterTest(stop);
  return { ...oracle, stop };
}

const withdrawalOf = (wallet, gameId, depositTransaction) => ({ gameId, wallet: wallet.address, depositTransaction });
const refunded = (oracle, gameId, count = 1) => oracle.reach(gameId, ({ payouts }) => payouts.length === count);
const freeze = (wallet, name = "blacklist") => chain.send(chain.admin, chain.usdc, name, wallet.address);

const STAY_SECONDS = 600;

/** Deposits through the relay, and lets `seconds` pass. */
async function enter(oracle, wallet, gameId, seconds = STAY_SECONDS) {
  expect((await postDeposit(oracle, gameId, await authorize(chain, wallet, gameId))).status).to.equal(202);
  const { deposits } = await oracle.reach(gameId, holds(wallet));
  await chain.skip(seconds);
  return withdrawalOf(wallet, gameId, deposits.find((one) => one.wallet === wallet.address).transactionHash);
}

async function faultsOf(oracle, gameId) {
  const receipt = parseReceipt((await oracle.get(`/v1/games/${gameId}/receipt`)).body);
  const { checks } = await verifyReceipt({ chain: connected, receipt });
  return checks.flatMap(({ status, details }) => (status === "failed" ? details : []));
}

onEachDatabase(({ newDatabase }) => {
  it("a withdrawal ends the wallet's claim to a seat at once, outlives a restart, and passes the audit", async () => {
    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    const database = await newDatabase();
    const oracle = await run({ database, rpcUrls: [proxy.url] });
    const [agent, { gameId }] = [await newAgent(chain), await oracle.openGame([ash])];
    const withdrawal = await enter(oracle, agent, gameId);
    await idle(oracle);

    proxy.faults = [on("eth_sendRawTransaction", () => rpcError(-32000, "not today"))];
    await oracle.accept(agent, "Withdrawal", withdrawal);
    expect((await oracle.send(agent, "Withdrawal", withdrawal)).status).to.equal(200);
    expect(await oracle.verdict(agent)).to.include({ ok: false, reason: "refunded" });
    const roster = { gameId, revision: 1, seats: seatsOf([ash, agent]) };
    assertProblem(await oracle.send(referee, "Roster", roster), 409, "not_a_depositor", /withdrawn/);

    await oracle.stop();
    const restarted = await run({ database });
    await refunded(restarted, gameId);
    expect([await chain.balanceOf(agent), await chain.provider.getBalance(agent.address)]).to.deep.equal([USDC, 0n]);
    expect((await restarted.send(agent, "Withdrawal", withdrawal)).status).to.equal(200);
    expect(await faultsOf(restarted, gameId)).to.deep.equal([]);
  });

  it("a wallet's games show what it paid, won, got back and can claim, the same in REST and GraphQL", async () => {
    const oracle = await run({ database: await newDatabase() });
    const wallet = await newAgent(chain, 0n);
    await chain.fund(wallet);

    const won = await oracle.proposedGame([wallet, birch]);
    await oracle.accept(referee, "Announcement", announcementOf(won.gameId));
    const lost = await oracle.settledGame([ash, wallet]);
    const twice = await oracle.openGame([wallet], { buyIn: 2_500_000n });
    await chain.send(wallet, chain.escrow, "refund", twice.gameId);
    await chain.deposit(wallet, twice.gameId);
    const playing = await oracle.lockedGame([wallet, birch]);
    await freeze(wallet);
    await oracle.accept(approver, "Settlement", won.settlement);
    await oracle.reach(won.gameId, "settled");

    const figures = ["paid", "won", "refunded", "credit", "refundable"];
    const expected = [
      [playing.gameId, 1_000_000, 0, 0, 0, 0],
      [twice.gameId, 5_000_000, 0, 2_500_000, 0, 2_500_000],
      [lost.gameId, 1_000_000, 0, 0, 0, 0],
      [won.gameId, 1_000_000, 1_800_000, 0, 1_800_000, 0],
    ].map((row) => row.map(String));
    const path = `/v1/wallets/${wallet.address.toLowerCase()}/games?limit=3`;
    const { body: first } = await oracle.get(path);
    const { body: second } = await oracle.get(`${path}&after=${first.next}`);
    const games = [...first.games, ...second.games];
    expect(games.map((game) => [game.gameId, ...figures.map((name) => game[name])])).to.deep.equal(expected);
    expect([first.credit, second.next]).to.deep.equal(["1800000", null]);
    expect(games.at(-1)).to.include({ title: "The Island", status: "settled" });

    const where = `where: { wallet: "${wallet.address}" }, orderBy: serial, orderDirection: desc`;
    const { deposits } = await ask(oracle, `{ deposits(${where}) { game { id } ${figures.join(" ")} } }`);
    expect(deposits.map((row) => [row.game.id, ...figures.map((name) => row[name])])).to.deep.equal(expected);
    await freeze(wallet, "unBlacklist");
    await chain.send(wallet, chain.escrow, "claim", wallet.address);
  });
});

it("a withdrawal is refused unless it is the wallet's own, for its present deposit, in an open game", async () => {
  const oracle = await run();
  const { gameId, seats, depositTransactions } = await oracle.openGame([ash, birch]);
  const own = withdrawalOf(ash, gameId, depositTransactions[0]);
  const send = (key, changes) => oracle.send(key, "Withdrawal", { ...own, ...changes });
  assertProblem(await send(stranger), 401, "bad_signature", new RegExp(`is not the wallet ${ash.address}`));
  assertProblem(await send(referee), 401, "bad_signature");
  assertProblem(await send(stranger, { wallet: stranger.address }), 409, "not_a_depositor");
  assertProblem(await send(ash, { depositTransaction: id("another") }), 409, "conflict");
  assertProblem(await send(ash, { gameId: 404n }), 404, "unknown_game");
  const asRelease = { message: own, signature: await sign(ash, chain.domain, "Release", own) };
  assertProblem(await oracle.post(`/v1/games/${gameId}/withdrawals`, asRelease), 401, "bad_signature");

  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  expect(assertProblem(await send(ash), 409, "wrong_status").hint).to.match(/goes back by itself/);
  expect((await oracle.reach(gameId, "locked")).payouts).to.deep.equal([]);

  await oracle.stop();
  const { hint } = assertProblem(
    await (await run({ relay: undefined })).send(ash, "Withdrawal", own),
    403,
    "relay_off",
  );
  expect(hint).to.match(/^Call refund\(gameId\)/);
});

it("withdrawals count against the relay's caps, for one wallet and for the day", async () => {
  const oracle = await run({ relay: { perDay: 4 } });
  const { gameId } = await oracle.openGame([]);
  const tryToLeave = async (wallet) =>
    oracle.send(wallet, "Withdrawal", withdrawalOf(wallet, gameId, await chain.deposit(wallet, gameId)));
  for (let times = 1; times <= 3; times++) {
    expect((await tryToLeave(ash)).status).to.equal(202);
    await refunded(oracle, gameId, times);
  }
  assertProblem(await tryToLeave(ash), 403, "relay_cap_reached", /3 withdrawals for one wallet/);
  expect((await tryToLeave(birch)).status).to.equal(202);
  assertProblem(await tryToLeave(players[2]), 403, "relay_cap_reached", /4 in 24 hours/);
  const deposit = await authorize(chain, await newAgent(chain), gameId);
  assertProblem(await postDeposit(oracle, gameId, deposit), 403, "relay_cap_reached", /4 in 24 hours/);
  await refunded(oracle, gameId, 4);
  expect(await faultsOf(oracle, gameId)).to.deep.equal([]);
});

it("whoever the relay let in, it lets out, though the day's cap is spent, but not within ten minutes", async () => {
  const oracle = await run({ relay: { perDay: 2 } });
  const [first, second, { gameId }] = [await newAgent(chain), await newAgent(chain), await oracle.openGame([])];
  const withdrawals = [await enter(oracle, first, gameId, 0), await enter(oracle, second, gameId, 0)];
  assertProblem(await postDeposit(oracle, gameId, await authorize(chain, ash, gameId)), 403, "relay_cap_reached");

  const { blockNumber } = await chain.receiptOf(withdrawals[0].depositTransaction);
  const notBefore = (await chain.provider.getBlock(blockNumber)).timestamp + STAY_SECONDS;
  await chain.rpc("evm_mine", notBefore - 1);
  const early = assertProblem(await oracle.send(first, "Withdrawal", withdrawals[0]), 409, "withdrawal_too_soon");
  expect(early.notBefore).to.equal(String(notBefore));
  const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_PLAYER_KEY: first.privateKey };
  expect((await cli(["refund", gameId, "--relay"], { env })).stderr).to.match(
    /^Once you take a deposit back.*\nerror: .* 10 minutes after .* again at .* UTC\. \(withdrawal_too_soon\)/,
  );

  await chain.rpc("evm_mine", notBefore);
  await oracle.accept(first, "Withdrawal", withdrawals[0]);
  await chain.skip(STAY_SECONDS);
  await oracle.accept(second, "Withdrawal", withdrawals[1]);
  await refunded(oracle, gameId, 2);
  expect([await chain.balanceOf(first), await chain.balanceOf(second)]).to.deep.equal([USDC, USDC]);

  // That is once for each deposit that the relay brought.
  await chain.fund(first);
  const again = withdrawalOf(first, gameId, await chain.deposit(first, gameId));
  assertProblem(await oracle.send(first, "Withdrawal", again), 403, "relay_cap_reached");
});

it("the audit fails an operator who forges a withdrawal, or uses one twice", async () => {
  const oracle = await run();
  const { gameId, depositTransactions } = await oracle.openGame([ash, birch]);
  await idle(oracle);
  async function refundWith(key, withdrawal) {
    const call = chain.escrow.interface.encodeFunctionData("refundFor", [gameId, [withdrawal.wallet]]);
    const data = concat([call, withdrawal.depositTransaction, await sign(key, chain.domain, "Withdrawal", withdrawal)]);
    const transaction = { from: operator.address, to: chain.address, data, gas: toQuantity(500_000) };
    return (await chain.receiptOf(await chain.rpc("eth_sendTransaction", transaction))).transactionHash;
  }
  const genuine = withdrawalOf(ash, gameId, depositTransactions[0]);
  await refundWith(ash, genuine);
  await chain.deposit(ash, gameId);
  const replayed = await refundWith(ash, genuine);
  const forged = await refundWith(operator, withdrawalOf(birch, gameId, depositTransactions[1]));
  await refunded(oracle, gameId, 3);
  expect(await faultsOf(oracle, gameId)).to.deep.equal([
    `In ${replayed}, game ${gameId} was open, and the operator refunded ${ash.address} with no Release.`,
    `In ${forged}, game ${gameId} was open, and the operator refunded ${birch.address} with no Release.`,
  ]);
});

it("a smart wallet with no ETH leaves through the client, and the audit asks it too", async () => {
  const oracle = await run();
  const [wallet, { gameId }] = [await newContractWallet(chain), await oracle.openGame([])];
  const withdrawal = await enter(oracle, wallet, gameId);
  const { amount, transactionHash } = await (await playerOf(chain, wallet)).refund(gameId, { relay: oracle });
  expect([amount, await chain.balanceOf(wallet)]).to.deep.equal([USDC, USDC]);
  expect((await refunded(oracle, gameId)).payouts[0].transactionHash).to.equal(transactionHash);
  expect(await faultsOf(oracle, gameId)).to.deep.equal([]);

  // The wallet's code comes to refuse everything, as it does its old owner's signatures after a change of owner.
  await chain.rpc("anvil_setCode", wallet.address, `0x${"fe".repeat(32)}`);
  expect(String(await faultsOf(oracle, gameId))).to.match(/does not accept now.*A Release from the referee/);
  await oracle.accept(referee, "Release", withdrawal);
  expect(await faultsOf(oracle, gameId)).to.deep.equal([]);
});

it("a player with no seat is refunded though the lock that was under way fails", async () => {
  const proxy = await startProxy(chain.url);
  afterTest(proxy.stop);
  const oracle = await run({ rpcUrls: [proxy.url] });
  const { gameId } = await oracle.openGame([ash, birch]);
  const gate = Promise.withResolvers();
  proxy.faults = [on("eth_sendRawTransaction", (call, next) => gate.promise.then(() => next(call)))];
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: seatsOf([ash]) });
  const refunding = (await playerOf(chain, birch)).refund(gameId, { relay: oracle });
  await until(() => proxy.callsTo("eth_sendRawTransaction").length > 1);
  await chain.send(ash, chain.escrow, "refund", gameId);
  gate.resolve();
  expect((await refunding).amount).to.equal(USDC);
  expect((await oracle.game(gameId)).status).to.equal("open");
});

it("the command line lists, refunds and claims for a wallet with no ETH", async () => {
  // The oracle also tries each credit unasked, when its clock says so. This one stays behind, so it is the request that counts.
  const startedAt = Date.now();
  const oracle = await run({ clock: { ...SYSTEM_CLOCK, now: () => startedAt + (Date.now() - startedAt) / 20 } });
  const agent = await newAgent(chain, 2n * USDC);
  const env = { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, ISLAND_PLAYER_KEY: agent.privateKey };
  const [left, frozen] = [await oracle.openGame([]), await oracle.openGame([])];
  for (const { gameId } of [left, frozen]) await enter(oracle, agent, gameId);
  expect((await cli(["refund", left.gameId, "--relay"], { env })).stdout).to.match(/^Took back 1\.00 USDC in/);

  await freeze(agent);
  await oracle.accept(referee, "Cancel", { gameId: frozen.gameId, reason: "" });
  await refunded(oracle, frozen.gameId);
  const { stdout } = await cli(["wallet"], { env });
  expect(stdout).to.match(
    /cancelled +1\.00 +0\.00 +1\.00 +1\.00 +0\.00\n.*open +1\.00 +0\.00 +1\.00 +0\.00 +0\.00\n.*refused 1\.00/,
  );
  expect((await cli(["wallet", agent.address], { env: { ISLAND_ORACLE_URL: oracle.url } })).stdout).to.equal(stdout);

  const claim = { wallet: agent.address, validBefore: Math.floor(Date.now() / 1000) + 600 };
  assertProblem(await oracle.send(agent, "Claim", claim), 409, "wallet_frozen");
  assertProblem(await oracle.send(stranger, "Claim", claim), 401, "bad_signature");
  assertProblem(await oracle.send(agent, "Claim", { ...claim, validBefore: 1 }), 409, "authorization_expired");
  await freeze(agent, "unBlacklist");
  expect((await cli(["claim", "--relay"], { env })).stdout).to.match(/^Claimed 1\.00 USDC in/);
  expect([await chain.balanceOf(agent), await chain.provider.getBalance(agent.address)]).to.deep.equal([2n * USDC, 0n]);
  expect((await oracle.send(agent, "Claim", claim)).body.credit).to.equal("0");
});
