// Many transactions in flight, on a node that mines only when a test says so.
import { expect } from "chai";
import { parseUnits, toQuantity, Transaction } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { newClock } from "../support/clock.ts";
import { embed } from "../support/embedded.ts";
import { baseRules, ignoresBlockHash, lacks, pendingCap } from "../support/faults.ts";
import { afterTest } from "../support/lifetime.ts";
import { pathOf, sign } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { withdrawAhead } from "../support/outbidding.ts";
import { on, startProxy } from "../support/proxy.ts";
import { authorize, idle, newAgent, postDeposit } from "../support/relay.ts";
import { until } from "../support/wait.ts";

const account = privateKeyToAccount(operator.privateKey);

let chain;
before(async () => (chain = await startChain()));
after(() => chain.stop());

const times = (count, make) => Promise.all(Array.from({ length: count }, make));

async function setUp(options) {
  const proxy = await startProxy(chain.url);
  const clock = newClock();
  const oracle = await embed(chain, { clock, rpcUrls: [proxy.url], operator: account, relay: {}, ...options });
  afterTest(async () => {
    await oracle.stop();
    proxy.stop();
    await chain.rpc("evm_setAutomine", true);
    await chain.giveEth(operator);
  });
  await oracle.ready();
  let firstNonce;
  const mined = async () => (await chain.provider.getTransactionCount(operator.address)) - firstNonce;

  return {
    proxy,
    oracle,
    clock,
    /** Stops the mining, and forgets the calls so far. */
    async halt(...faults) {
      await idle(oracle);
      await chain.rpc("evm_setAutomine", false);
      firstNonce = await chain.operatorNonce();
      Object.assign(proxy, { calls: [], faults: [...faults, baseRules] });
    },
    open: (count) => times(count, () => oracle.accept(referee, "Open", { gameId: newGameId(), buyIn: USDC })),
    pending: (count) => until(async () => (await chain.pending()).length === count, `${count} pending`),
    /** Each different transaction that was broadcast, by nonce. */
    sent() {
      const raws = new Set(proxy.callsTo("eth_sendRawTransaction").map(({ params }) => params[0]));
      return [...raws].map((raw) => Transaction.from(raw)).sort((a, b) => a.nonce - b.nonce);
    },
    /** Mines, with the oracle's clock running fast, until `count` are mined and all have an outcome. */
    async finish(count) {
      await until(async () => {
        await clock.pass(500);
        await chain.rpc("evm_mine");
        return (await mined()) >= count;
      });
      await idle(oracle);
      expect(await mined()).to.equal(count);
    },
  };
}

const nameOf = ({ data }) => chain.escrow.interface.parseTransaction({ data }).name;
const statusesOf = async (oracle, games) => [
  ...new Set(await Promise.all(games.map(async ({ gameId }) => (await oracle.game(gameId)).status))),
];

describe("a burst", () => {
  for (const lacking of [[], ["eth_simulateV1", "eth_getBlockReceipts"]]) {
    it(`is mined in one block${lacking.length ? ", though the provider has no batch methods" : ""}`, async () => {
      const { proxy, oracle, halt, open, pending } = await setUp();
      // Anvil miscounts nonces while it mines, which costs receipts. So it does one thing at a time.
      let last = Promise.resolve();
      const inTurn = (work) => (last = last.then(work));
      await halt((call, next) => inTurn(() => next(call)), lacks(...lacking));
      const games = await open(12);
      await pending(12);
      await inTurn(() => chain.rpc("evm_mine"));
      await idle(oracle);

      expect(await statusesOf(oracle, games)).to.deep.equal(["open"]);
      expect(proxy.callsTo("eth_getTransactionReceipt").length).to.equal(lacking.length ? 12 : 0);
      if (lacking.length) expect(proxy.callsTo("eth_simulateV1").length).to.equal(1);
    });
  }

  for (const [client, cap] of [
    ["geth", 4],
    ["reth", 4],
    ["delegated", 1],
  ]) {
    it(`gets through a provider that holds ${cap} of an account's transactions, and says so as ${client}`, async () => {
      const { oracle, halt, open, sent, finish } = await setUp();
      await halt(pendingCap(cap, client));
      const games = await open(8);
      await until(() => oracle.log.join().includes("holds fewer transactions"));
      await finish(8);
      expect(await statusesOf(oracle, games)).to.deep.equal(["open"]);
      expect(new Set(sent().map(({ data }) => data)).size).to.equal(8);
      expect(oracle.log.join()).to.not.include("provider_failed");
    });
  }

  it("loses nothing behind a transaction that is dropped, or that a fee spike leaves behind", async () => {
    const { oracle, halt, open, pending, sent, finish, clock } = await setUp();
    await halt();
    const games = await open(6);
    await pending(6);
    await chain.rpc("anvil_dropTransaction", sent()[2].hash);
    await until(async () => {
      await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(parseUnits("20", "gwei")));
      await chain.rpc("evm_mine");
      await clock.pass(1_000);
      return sent().length >= 12;
    });
    await finish(6);
    expect(await statusesOf(oracle, games)).to.deep.equal(["open"]);
  });

  it("is sent again, byte for byte, after a reorg", async () => {
    const { oracle, halt, open, pending, sent } = await setUp();
    await halt();
    const games = await open(6);
    await pending(6);
    await chain.rpc("evm_mine");
    await idle(oracle);
    await chain.rpc("anvil_reorg", 1, []);
    await pending(6);
    await chain.rpc("evm_mine");
    await until(async () => String(await statusesOf(oracle, games)) === "open");
    expect(sent().length).to.equal(6);
  });

  it("is not held up by a lock that has come to revert, and sends it once though the revert shows early", async () => {
    const { proxy, oracle, halt, open, pending, finish } = await setUp();
    const { gameId, seats } = await oracle.openGame([players[0]]);
    await halt();
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    const games = await open(3);
    await pending(4);
    await withdrawAhead(chain, players[0], gameId);

    const head = await chain.rpc("eth_getBlockByNumber", "latest", false);
    const headLags = (call, next) => (call.params[0] === "latest" ? { result: head } : next(call));
    proxy.faults = [on("eth_getBlockByNumber", headLags), on("eth_getTransactionCount", ignoresBlockHash)];
    await chain.rpc("evm_mine");
    await until(() => proxy.callsTo("eth_getTransactionReceipt").length > 12);
    proxy.faults = [];
    await finish(4);

    expect(await statusesOf(oracle, games)).to.deep.equal(["open"]);
    expect((await oracle.reach(gameId, (game) => game.problem)).problem.code).to.equal("not_a_depositor");
  });

  it("of relayed deposits leaves room for a settlement", async () => {
    const { oracle, halt, pending, sent, finish } = await setUp({ maxInFlight: 4 });
    const { settlement } = await oracle.proposedGame(players.slice(0, 2));
    const { gameId } = await oracle.openGame([]);
    const agents = [];
    while (agents.length < 8) agents.push(await newAgent(chain));
    await halt();
    await times(8, async (_, i) => postDeposit(oracle, gameId, await authorize(chain, agents[i], gameId)));
    await pending(3);
    await oracle.accept(approver, "Settlement", settlement);
    await pending(4);
    await finish(9);
    expect(sent().map(nameOf).indexOf("settle")).to.equal(3);
  });

  for (const lacking of [[], ["eth_simulateV1"]]) {
    it(`spends no gas on one buy-in that is offered to three games${lacking.length ? ", tried one by one" : ""}`, async () => {
      const { oracle, halt, open, pending, finish } = await setUp({ maxInFlight: 4 });
      const games = [await oracle.openGame([]), await oracle.openGame([]), await oracle.openGame([])];
      const agent = await newAgent(chain);
      await halt(lacks(...lacking));
      // With the window full, the three are due together.
      await open(4);
      await pending(4);
      for (const { gameId } of games)
        expect((await postDeposit(oracle, gameId, await authorize(chain, agent, gameId))).status).to.equal(202);
      await finish(5);
      await until(() => oracle.log.filter((line) => line.includes("relay_failed")).length === 2);
      expect([await chain.balanceOf(agent), await chain.pending()]).to.deep.equal([0n, []]);
    });
  }

  it("signs no more than the operator's balance covers", async () => {
    const { oracle, halt, open, pending, sent, finish, clock } = await setUp();
    await halt();
    await open(1);
    await pending(1);
    const [{ gasLimit, maxFeePerGas }] = sent();
    await chain.giveEth(operator, 7n * gasLimit * maxFeePerGas);
    clock.jump(1_000);
    const games = await open(5);
    await pending(3);
    await clock.pass(2_000);
    expect(sent().length).to.equal(3);
    await chain.giveEth(operator);
    await finish(6);
    expect(await statusesOf(oracle, games)).to.deep.equal(["open"]);
  });
});

/** Keeps the index from every new block, until the function that it returns is called. */
function holdIndex(proxy) {
  const gate = Promise.withResolvers();
  proxy.faults = [on("eth_getBlockByNumber", (call, next) => gate.promise.then(() => next(call)))];
  afterTest(gate.resolve);
  return gate.resolve;
}

/** Holds the index's pass back until all the requests have come, so that they go on as one group. */
async function together({ proxy, oracle }, path, bodies) {
  const release = holdIndex(proxy);
  const before = proxy.callsTo("eth_getBlockByNumber").length;
  await until(() => proxy.callsTo("eth_getBlockByNumber").length > before);
  const answers = Promise.all(bodies.map((body) => oracle.post(path, body)));
  await Promise.all(bodies.map(() => oracle.get("/healthz")));
  release();
  return (await answers).map(({ status, body }) => body.code ?? status);
}

describe("requests that arrive together", () => {
  it("each see those before them, and one that is refused takes no other with it", async () => {
    const stack = await setUp();
    const gameId = newGameId();
    const opens = [USDC, USDC, 2n * USDC, 10n ** 20n].map((buyIn) => ({ gameId, buyIn }));
    const signed = async (message) => ({ message, signature: await sign(referee, chain.domain, "Open", message) });
    const answers = await together(stack, pathOf("Open", gameId), await Promise.all(opens.map(signed)));
    expect(answers.filter((answer) => answer === 202)).to.have.length(1);
    expect(answers.filter((answer) => typeof answer === "string").length).to.be.within(2, 3);
    await stack.oracle.reach(gameId, "open");
  });

  it("share the relay's caps, and a deposit that would fail is told why", async () => {
    const stack = await setUp({ relay: { perGame: 3 } });
    const { gameId } = await stack.oracle.openGame([]);
    const agents = [];
    for (const balance of [USDC, 0n, USDC, USDC, USDC, USDC]) agents.push(await newAgent(chain, balance));
    const bodies = await Promise.all(agents.map((agent) => authorize(chain, agent, gameId)));
    const answers = await together(stack, `/v1/games/${gameId}/deposits`, bodies);
    expect(answers[1]).to.equal("insufficient_balance");
    expect(answers.toSpliced(1, 1).sort()).to.deep.equal([202, 202, 202, "relay_cap_reached", "relay_cap_reached"]);
    await stack.oracle.reach(gameId, ({ deposits }) => deposits.length === 3);
  });
});

describe("a request's own simulation", () => {
  const simulationsAt = (proxy) => proxy.calls.filter(({ method }) => /estimateGas|simulateV1/.test(method));

  it("lets an approval be stored and sent ahead of the index, and is not made for a stranger's", async () => {
    const { proxy, oracle, halt, pending, finish } = await setUp();
    const { settlement } = await oracle.proposedGame(players.slice(0, 2));
    await halt();
    await oracle.send(stranger, "Settlement", settlement);
    expect(simulationsAt(proxy)).to.deep.equal([]);

    const release = holdIndex(proxy);
    await oracle.accept(approver, "Settlement", settlement);
    await pending(1);
    expect(simulationsAt(proxy)).to.have.length(1);
    release();
    await finish(1);
  });

  it("leaves a roster that fails it to the index, which knows of the withdrawal and says so", async () => {
    const { proxy, oracle, halt } = await setUp();
    const { gameId, seats } = await oracle.openGame(players.slice(0, 2));
    await oracle.reach(gameId, ({ deposits }) => deposits.length === 2);
    await halt();
    const release = holdIndex(proxy);
    await withdrawAhead(chain, players[0], gameId);
    await chain.rpc("evm_mine");
    const answer = oracle.send(referee, "Roster", { gameId, revision: 1, seats });
    await until(() => simulationsAt(proxy).length > 0);
    release();
    expect((await answer).body.code).to.equal("not_a_depositor");
  });

  it("serves deposits that came together as their quote", async () => {
    const stack = await setUp();
    const { gameId } = await stack.oracle.openGame([]);
    const agents = [await newAgent(chain), await newAgent(chain), await newAgent(chain)];
    const bodies = await Promise.all(agents.map((agent) => authorize(chain, agent, gameId)));
    await stack.halt();
    await together(stack, `/v1/games/${gameId}/deposits`, bodies);
    await stack.pending(3);
    expect(simulationsAt(stack.proxy)).to.have.length(1);
    await stack.finish(3);
  });

  it("does not stand in for the index where the escrow checks less, as for a Cancel", async () => {
    const { proxy, oracle, halt, clock, finish } = await setUp();
    const { gameId } = await oracle.openGame([]);
    await halt();
    const release = holdIndex(proxy);
    const answer = oracle.accept(referee, "Cancel", { gameId, reason: "" });
    await until(() => simulationsAt(proxy).length > 0);
    await clock.pass(1_000);
    expect((await oracle.game(gameId)).status).to.equal("open");
    release();
    await answer;
    await finish(1);
  });
});
