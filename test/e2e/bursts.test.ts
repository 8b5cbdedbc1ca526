// Many transactions in flight, on a node that mines only when a test says so.
import { expect } from "chai";
import { parseUnits, toQuantity } from "ethers";
import { setUpBursts, times, together } from "../support/bursts.ts";
import { approver, operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { ignoresBlockHash, lacks, pendingCap } from "../support/faults.ts";
import { pathOf, sign } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { withdrawAhead } from "../support/outbidding.ts";
import { on } from "../support/proxy.ts";
import { authorize, idle, newAgent, postDeposit } from "../support/relay.ts";
import { until } from "../support/wait.ts";

let chain;
before(async () => (chain = await startChain()));
after(() => chain.stop());

const setUp = (options) => setUpBursts(chain, options);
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
    });
  }

  it("does not ask for a simulation of many calls that the provider has just refused", async () => {
    const { proxy, halt, open, pending, finish } = await setUp();
    await halt(lacks("eth_simulateV1"));
    await open(12);
    await pending(12);
    // A burst can come as several groups, each of which asks before the first is refused.
    const refused = proxy.callsTo("eth_simulateV1").length;
    expect(refused).to.be.above(0);

    await open(12);
    await pending(24);
    expect(proxy.callsTo("eth_simulateV1")).to.have.length(refused);
    await finish(24);
  });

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
