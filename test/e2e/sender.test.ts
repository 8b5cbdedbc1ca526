// The sender on a node with Base's chain id and rules. Each test has its own, since most of their time is waiting.
import { expect } from "chai";
import { Contract, MaxUint256, parseUnits, toQuantity, Transaction, ZeroHash } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, keyOf, operator, otherReferee, players, referee, startChain, USDC } from "../support/chain.ts";
import { newClock } from "../support/clock.ts";
import { embed } from "../support/embedded.ts";
import { baseRules, seeded, sendDropped, sendErrs } from "../support/faults.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, pathOf, sign } from "../support/messages.ts";
import { assertProblem, newGameId } from "../support/oracle.ts";
import { on, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const gwei = (amount) => parseUnits(String(amount), "gwei");

/** A game that awaits approval, with the calls so far forgotten. */
async function setUp({ oracleOptions, ...chainOptions } = {}) {
  const chain = await startChain({ network: "base", ...chainOptions });
  const proxy = await startProxy(chain.url);
  proxy.faults = [baseRules];
  const clock = newClock();
  const oracle = await embed(chain, {
    clock,
    rpcUrls: [proxy.url],
    operator: privateKeyToAccount(operator.privateKey),
    ...oracleOptions,
  });
  afterTest(() => oracle.stop().then(proxy.stop).then(chain.stop));
  const table = await oracle.proposedGame(players.slice(0, 2));
  await until(async () => (await oracle.get("/v1/status")).body.pendingTransactions === "0");
  proxy.calls = [];

  return {
    chain,
    proxy,
    oracle,
    /** Waits as `until` does, while the oracle's clock runs ten times as fast. */
    hurry: (probe) => until(() => clock.pass(500).then(probe)),
    ...table,
    approve: () => oracle.accept(approver, "Settlement", table.settlement),
    /** Each different transaction that was broadcast, in order. */
    sent: () =>
      [...new Set(proxy.callsTo("eth_sendRawTransaction").map(({ params }) => params[0]))].map((raw) =>
        Transaction.from(raw),
      ),
    /** Waits for the settlement, checks that it was paid once, and returns its hash. */
    async settled() {
      const { transactions, problem } = await oracle.reach(table.gameId, "settled");
      expect([problem, ...transactions.map(({ kind }) => kind)]).to.deep.equal([null, "open", "lock", "settle"]);
      expect((await chain.escrow.queryFilter(chain.escrow.filters.Settled(table.gameId))).length).to.equal(1);
      await until(async () => (await oracle.get("/v1/status")).body.pendingTransactions === "0");
      return transactions[2].hash;
    },
  };
}

/** Mines a block whose base fee is `baseFee`. */
async function mineAt(chain, baseFee) {
  await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(baseFee));
  await chain.rpc("evm_mine");
}

describe("the sender", () => {
  it("replaces a stuck transaction, with both fees at least 10% higher", async () => {
    const { hurry, chain, approve, sent, settled } = await setUp();
    await chain.rpc("evm_setAutomine", false);
    await approve();
    await until(() => sent().length === 1);
    await hurry(() => mineAt(chain, gwei(20)).then(() => sent().length === 2));
    await until(() =>
      mineAt(chain, gwei(20)).then(async () => (await chain.provider.getTransactionCount(operator.address)) === 3),
    );

    const [first, second, ...more] = sent();
    expect([second.nonce, second.data, more]).to.deep.equal([first.nonce, first.data, []]);
    for (const fee of ["maxFeePerGas", "maxPriorityFeePerGas"])
      expect(second[fee] * 10n).to.be.at.least(first[fee] * 11n);
    expect(await settled()).to.equal(second.hash);
  });

  it("never bids past its ceiling, and reports an earlier attempt if that is the one mined", async () => {
    const { hurry, chain, proxy, approve, sent, settled } = await setUp({
      oracleOptions: { maxFeePerGas: gwei(5) },
    });
    proxy.faults = [sendDropped];
    await approve();
    await hurry(() => mineAt(chain, gwei(20)).then(() => sent().length === 2));
    expect(sent()[1].maxFeePerGas).to.equal(gwei(5));

    await chain.rpc("anvil_setNextBlockBaseFeePerGas", "0x1");
    await chain.rpc("eth_sendRawTransaction", sent()[0].serialized);
    expect(await settled()).to.equal(sent()[0].hash);
  });

  it("sits out a two-hour halt of the chain without raising its fees", async () => {
    const { hurry, chain, proxy, approve, sent, settled } = await setUp();
    await chain.rpc("evm_setAutomine", false);
    await approve();
    // These broadcasts take longer than makes a transaction stuck.
    await hurry(() => proxy.callsTo("eth_sendRawTransaction").length >= 5);
    // A sequencer that restarts has lost its pool.
    await chain.rpc("anvil_dropAllTransactions");
    await chain.rpc("evm_increaseTime", 2 * 3600);
    await chain.rpc("evm_setAutomine", true);
    expect([await settled()]).to.deep.equal(sent().map(({ hash }) => hash));
  });

  it("follows a transaction to finalized", async () => {
    const { chain, oracle, gameId, approve, settled } = await setUp({
      network: "local",
      anvilArgs: ["--slots-in-an-epoch", "4"],
    });
    await approve();
    await settled();
    for (const finality of ["latest", "safe", "finalized"]) {
      await oracle.reach(gameId, ({ transactions }) => transactions[2].finality === finality);
      await chain.rpc("anvil_mine", 4);
    }
  });

  it("does not send twice where a send errs and is mined", async () => {
    const { chain, proxy, oracle, approve, sent, settled } = await setUp();
    proxy.faults = [sendErrs(seeded(1))];
    await approve();
    await settled();
    await oracle.settledGame();
    expect([sent().length, await chain.operatorNonce()]).to.deep.equal([4, 6]);
  });

  it("broadcasts again what got a hash and was dropped", async () => {
    const { proxy, approve, sent, settled } = await setUp();
    proxy.faults = [sendDropped];
    await approve();
    await until(() => sent().length === 1);
    proxy.faults = [];
    expect([await settled()]).to.deep.equal(sent().map(({ hash }) => hash));
  });

  it("takes the next nonce when someone else has used its own", async () => {
    const { hurry, chain, proxy, approve, sent, settled } = await setUp();
    proxy.faults = [sendDropped];
    await approve();
    await until(() => sent().length === 1);
    await chain.send(operator, chain.usdc, "approve", operator.address, 0);
    proxy.faults = [];
    await hurry(() => sent().length === 2);
    expect(await settled()).to.equal(sent()[1].hash);
    expect(sent().map(({ nonce }) => nonce)).to.deep.equal([2, 3]);
  });

  it("does not send twice where a node counts a nonce as spent before its block shows", async () => {
    const { chain, proxy, approve, sent, settled } = await setUp();
    await chain.rpc("evm_setAutomine", false);
    await approve();
    await until(() => sent().length === 1);
    let early = 0;
    const countsEarly = on("eth_getTransactionCount", (call, next) =>
      ++early <= 3 ? { result: toQuantity(sent()[0].nonce + 1) } : next(call),
    );
    proxy.faults = [countsEarly, baseRules];
    await until(() => early > 3);
    await chain.rpc("evm_mine");

    await settled();
    expect(sent().length).to.equal(1);
  });

  it("names an empty gas balance as the problem, and goes on once it is funded", async () => {
    const { chain, oracle, gameId, approve, settled } = await setUp();
    await chain.giveEth(operator, 0n);
    await approve();
    const { problem } = await oracle.reach(gameId, (game) => game.problem);
    expect([problem.code, problem.wallets]).to.deep.equal(["operator_unfunded", [operator.address]]);
    await chain.giveEth(operator);
    await settled();
  });

  it("sends again, in order, all that a reorg took out", async () => {
    const { chain, oracle, approve, sent, settled } = await setUp();
    await approve();
    const hash = await settled();
    const { gameId } = await oracle.openGame([]);
    await chain.rpc("anvil_reorg", 2, []);
    expect((await chain.escrow.getGame(gameId)).status).to.equal(0n);

    await until(async () => (await oracle.game(gameId)) && (await chain.escrow.getGame(gameId)).status === 1n);
    expect([await settled(), sent().length]).to.deep.equal([hash, 2]);
  });

  it("fills the gap where a reorg takes out a transaction that had reverted, and so left no event", async () => {
    const { chain, proxy, oracle, approve, settled } = await setUp();
    const { gameId, seats } = await oracle.openGame(players.slice(0, 1));
    let withdrawal;
    proxy.faults = [
      on("eth_sendRawTransaction", (call, next) =>
        (withdrawal ??= chain.send(players[0], chain.escrow, "refund", gameId)).then(() => next(call)),
      ),
    ];
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await oracle.reach(gameId, (game) => game.problem);
    const nonce = await chain.operatorNonce();
    await chain.rpc("anvil_reorg", 1, []);
    expect(await chain.operatorNonce()).to.equal(nonce - 1);

    await approve();
    await settled();
  });

  it("fills the gap where a reorg takes out a transaction that someone else had sent with its key", async () => {
    const { hurry, chain, approve, settled } = await setUp();
    await chain.send(operator, chain.usdc, "approve", operator.address, 0);
    await approve();
    const hash = await settled();
    await chain.rpc("anvil_reorg", 2, []);

    await hurry(() => chain.rpc("eth_getTransactionReceipt", hash));
    expect(await settled()).to.equal(hash);
  });

  it("takes no Cancel and no Void for an approved game while a reorg has its lock out", async () => {
    const { chain, proxy, oracle, gameId, approve, settled } = await setUp();
    proxy.faults = [sendDropped];
    await approve();
    await chain.rpc("anvil_reorg", 1, []);
    await oracle.reach(gameId, "locking");

    assertProblem(await oracle.send(referee, "Cancel", { gameId, reason: "" }), 409, "wrong_status", /approved/);
    assertProblem(await oracle.send(approver, "Void", { gameId, resultHash: ZeroHash }), 409, "wrong_status");
    proxy.faults = [];
    await settled();
  });

  it("does not cancel a game on the word of a referee whose Open lost the id to another's", async () => {
    const { chain, proxy, oracle, approve, sent, settled } = await setUp();
    const open = { gameId: newGameId(), buyIn: USDC };
    const { gameId } = open;
    proxy.faults = [sendDropped];
    await oracle.accept(referee, "Open", open);
    await oracle.accept(referee, "Cancel", { gameId, reason: "" });
    await until(() => sent().length === 1);
    // As after a restore, when a transaction from before it is mined late.
    await chain.send(operator, chain.escrow, "open", gameId, USDC, otherReferee.address);
    proxy.faults = [];

    expect((await oracle.reach(gameId, (game) => game.referee === otherReferee.address)).status).to.equal("open");
    assertProblem(await oracle.send(referee, "Open", open), 403, "wrong_referee");
    await approve();
    await settled();
    expect((await chain.escrow.getGame(gameId)).status).to.equal(1n);
  });

  it("takes no approval from a new approver while the old one's cancel is on its way", async () => {
    const { chain, proxy, oracle, gameId, settlement, sent } = await setUp({ network: "local" });
    proxy.faults = [sendDropped];
    await oracle.accept(approver, "Void", { gameId, resultHash: ZeroHash });
    await until(() => sent().length === 1);
    const next = keyOf("next approver");
    const rotation = { operator: operator.address, approver: next.address, nonce: 0, deadline: MaxUint256 };
    const signatures = await Promise.all(
      [operator, approver].map((wallet) => sign(wallet, chain.domain, "Rotation", rotation)),
    );
    await chain.send(chain.admin, chain.escrow, "rotate", operator.address, next.address, MaxUint256, ...signatures);

    assertProblem(await oracle.send(next, "Settlement", settlement), 409, "wrong_status", /cancel/);
    proxy.faults = [];
    await oracle.reach(gameId, "cancelled");
  });

  it("settles with a Safe's new signature once the Safe has disowned the one that it holds", async () => {
    let safe;
    const { hurry, chain, oracle, gameId, settlement, settled } = await setUp({
      network: "local",
      approverOf: async (signer) => (safe = await deploySafe(signer)).address,
    });
    const digest = digestOf(chain.domain, "Settlement", settlement);
    const approveBy = async (owners) =>
      oracle.post(pathOf("Settlement", gameId), { message: settlement, signature: await safe.sign(digest, owners) });
    await chain.giveEth(operator, 0n);
    expect((await approveBy(safe.owners.slice(0, 2))).status).to.equal(202);
    expect((await approveBy(safe.owners.slice(1))).status).to.equal(200);
    await chain.giveEth(safe);
    await chain.send(safe, new Contract(safe.address, ["function changeThreshold(uint256)"]), "changeThreshold", 3);
    await chain.giveEth(operator);
    await oracle.reach(gameId, ({ problem }) => problem?.code === "call_failed");

    expect((await approveBy(safe.owners)).status).to.equal(202);
    expect((await approveBy(safe.owners)).status).to.equal(200);
    await hurry(async () => (await oracle.game(gameId)).status === "settled");
    await settled();
  });

  it("keeps to its window, and puts a settlement and a lock ahead of other work", async () => {
    const { chain, oracle, approve, sent, settled } = await setUp({ oracleOptions: { maxInFlight: 1 } });
    const [cancelled, locked] = [await oracle.openGame([]), await oracle.openGame()];
    const before = sent().length;
    await chain.rpc("evm_setAutomine", false);
    await oracle.accept(referee, "Open", { gameId: newGameId(), buyIn: USDC });
    await until(async () => (await chain.pending()).length === 1);

    await oracle.accept(referee, "Open", { gameId: newGameId(), buyIn: USDC });
    await oracle.accept(referee, "Cancel", { gameId: cancelled.gameId, reason: "" });
    await oracle.accept(referee, "Roster", { gameId: locked.gameId, revision: 1, seats: locked.seats });
    await approve();
    expect(sent().length).to.equal(before + 1);

    await chain.rpc("evm_setAutomine", true);
    await settled();
    await until(() => sent().length === before + 5);
    const calls = sent()
      .slice(before)
      .map(({ data }) => chain.escrow.interface.parseTransaction({ data }).name);
    expect(calls).to.deep.equal(["open", "settle", "lock", "cancel", "open"]);
  });

  it("makes a call that can never succeed that game's problem, and holds up no other", async () => {
    let safe;
    const {
      chain,
      proxy,
      oracle,
      gameId,
      settlement: message,
      sent,
    } = await setUp({
      approverOf: async (signer) => (safe = await deploySafe(signer)).address,
      oracleOptions: { maxInFlight: 1 },
    });
    proxy.faults = [sendDropped];
    const other = newGameId();
    await oracle.accept(referee, "Open", { gameId: other, buyIn: USDC });
    await until(() => sent().length === 1);
    const signature = await safe.sign(digestOf(chain.domain, "Settlement", message));
    expect((await oracle.post(pathOf("Settlement", gameId), { message, signature })).status).to.equal(202);
    // The Safe stops honouring the signature, as it would if its owners changed.
    await chain.rpc("anvil_setCode", safe.address, `0x${"60006000fd".repeat(8)}`);
    proxy.faults = [];

    const { status, problem } = await oracle.reach(gameId, (game) => game.problem);
    expect([status, problem.code]).to.deep.equal(["settling", "call_failed"]);
    expect(problem.detail).to.match(new RegExp(`does not accept the signature as that of ${safe.address}`));
    await oracle.lockedGame();
    expect(sent().length).to.equal(3);
  });
});
