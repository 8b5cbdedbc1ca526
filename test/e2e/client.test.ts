import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import {
  createOracleClient,
  createReferee,
  houseBot,
  Problem,
  settlementHash,
  WaitError,
} from "../../oracle/client/index.ts";
import { approver, operator, players, referee as refereeKey, startChain, USDC } from "../support/chain.ts";
import { afterTest } from "../support/lifetime.ts";
import { seatsOf } from "../support/messages.ts";
import { newGameId, serve } from "../support/oracle.ts";
import { on, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
const proxy = await startProxy(chain.url);
let oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url });
after(() => oracle.stop().then(proxy.stop).then(chain.stop));

const referee = createReferee({
  url: `${oracle.url}/`,
  chainId: chain.chainId,
  escrow: chain.address,
  account: privateKeyToAccount(refereeKey.privateKey),
  patienceMs: 60_000,
});

it("a referee plays a game with the client alone, in bigints", async () => {
  const gameId = newGameId();
  expect((await referee.open({ gameId, buyIn: USDC })).status).to.equal("opening");
  await referee.waitFor(gameId, "open");
  for (const wallet of players.slice(0, 3)) await chain.deposit(wallet, gameId);

  const [deposit] = (await referee.verdict(players[2].address, { gameId })).deposits;
  expect(deposit.amount).to.equal(USDC);
  await referee.release({ gameId, wallet: deposit.wallet, depositTransaction: deposit.transactionHash });
  const seats = [...seatsOf(players.slice(0, 2)), houseBot("BOT")];
  await referee.lock({ gameId, seats });
  expect((await referee.waitFor(gameId, "locked")).pot).to.equal(2n * USDC);

  const { proposal } = await referee.result({ gameId, rules: "chess", seats, winners: ["BIRCH"] });
  expect([proposal.payouts, proposal.fee]).to.deep.equal([
    [{ name: "BIRCH", wallet: players[1].address, amount: 1_800_000n }],
    200_000n,
  ]);
  expect((await referee.games({ status: "awaiting_approval" })).games.map((game) => game.gameId)).to.deep.equal([
    gameId,
  ]);
  await expect(referee.waitFor(gameId, "settled", { timeoutMs: 0 })).to.be.rejectedWith(
    /is awaiting_approval, not settled/,
  );

  await oracle.accept(approver, "Settlement", proposal.typedData.message);
  const hash = settlementHash(await referee.waitFor(gameId, ["settled", "cancelled"]));
  expect(hash).to.equal((await chain.escrow.queryFilter(chain.escrow.filters.Settled(gameId)))[0].transactionHash);
  expect((await referee.status()).escrow).to.equal(chain.address);
});

it("a refusal is a Problem with its code, and a mistake is named before it is signed", async () => {
  const { gameId } = await oracle.openGame([]);
  const refusal = await referee.lock({ gameId, seats: seatsOf(players.slice(0, 1)) }).catch((error) => error);
  expect(refusal instanceof Problem).to.be.ok;
  expect([refusal.code, refusal.document.status, refusal.document.wallets]).to.deep.equal([
    "not_a_depositor",
    409,
    [players[0].address],
  ]);
  await expect(referee.lock({ gameId, seats: [{ name: "A", kind: "player", wallet: "0x12" }] })).to.be.rejectedWith(
    /seats\[0\]\.wallet must be an address/,
  );
});

it("a refusal blames the chain or the escrow where one is wrong, and the key only otherwise", async () => {
  const right = { url: oracle.url, chainId: chain.chainId, escrow: chain.address.toLowerCase() };
  const serves = `but the oracle serves ${chain.address} on chain ${chain.chainId}`;
  for (const [wrong, detail] of [
    [{ chainId: 8453 }, `on chain 8453, ${serves}`],
    [{ escrow: approver.address }, `escrow ${approver.address} on chain ${chain.chainId}, ${serves}`],
    [{ account: privateKeyToAccount(approver.privateKey) }, `recovers to ${approver.address}, which is not`],
  ]) {
    const mistaken = createReferee({ ...right, account: privateKeyToAccount(refereeKey.privateKey), ...wrong });
    await expect(mistaken.open({ gameId: newGameId(), buyIn: USDC })).to.be.rejectedLike({
      code: "bad_signature",
      message: new RegExp(detail),
    });
  }
});

it("a wait ends as soon as its status cannot come", async () => {
  const { gameId, seats } = await oracle.openGame();
  const { promise: withdrawn, resolve } = Promise.withResolvers();
  proxy.calls = [];
  proxy.faults = [on("eth_sendRawTransaction", (call, next) => withdrawn.then(() => next(call)))];
  await referee.lock({ gameId, seats });
  await until(() => proxy.callsTo("eth_sendRawTransaction").length > 0);
  resolve(await chain.send(players[0], chain.escrow, "refund", gameId));

  const failure = await referee.waitFor(gameId, "locked", { timeoutMs: Infinity }).catch((error) => error);
  expect(failure instanceof WaitError).to.be.ok;
  expect(failure.game.problem.wallets).to.deep.equal([players[0].address]);

  await referee.cancel({ gameId, reason: "too few players" });
  await expect(referee.waitFor(gameId, "settled", { timeoutMs: Infinity })).to.be.rejectedWith(
    /is cancell(ed|ing), not settled/,
  );
  await oracle.reach(gameId, "cancelled");
});

it("a wait ends for a status that has passed, and for one that a referee's unmined Cancel rules out", async () => {
  const forever = { timeoutMs: Infinity };
  const [locked, open] = [await oracle.lockedGame(), await oracle.openGame([])];
  await expect(referee.waitFor(locked.gameId, "open", forever)).to.be.rejectedLike({
    name: "WaitError",
    message: /is locked, not/,
  });

  await chain.giveEth(operator, 0n);
  afterTest(() => chain.giveEth(operator));
  await referee.cancel({ gameId: open.gameId, reason: "" });
  await expect(referee.waitFor(open.gameId, "locked", forever)).to.be.rejectedWith(/is cancelling, not locked/);
});

it("a call outlasts a restart of the oracle, and says so where the oracle stays away", async () => {
  const { url, env } = oracle;
  await oracle.stop();
  await expect(createOracleClient({ url, patienceMs: 0 }).status()).to.be.rejectedWith(/cannot be reached/);

  const opening = referee.open({ gameId: newGameId(), buyIn: USDC });
  oracle = await serve(chain, { ...env, ISLAND_PORT: new URL(url).port });
  expect((await opening).buyIn).to.equal(USDC);
});
