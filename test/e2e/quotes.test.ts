// Which simulations the sender signs by, and what a message's own may stand in for.
import { expect } from "chai";
import { parseUnits, toQuantity } from "ethers";
import { hold, inOneMoment, setUpBursts, together } from "../support/bursts.ts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { rateLimit, stoppedAt } from "../support/faults.ts";
import { digestOf, resultOf } from "../support/messages.ts";
import { withdrawAhead } from "../support/outbidding.ts";
import { on } from "../support/proxy.ts";
import { authorize, idle, newAgent, postDeposit } from "../support/relay.ts";
import { sleep, until } from "../support/wait.ts";

let chain;
before(async () => (chain = await startChain()));
after(() => chain.stop());

const setUp = (options) => setUpBursts(chain, options);
const simulationsAt = (proxy) => proxy.calls.filter(({ method }) => /estimateGas|simulateV1/.test(method));

/** Leaves the index stuck in a pass, until the function that it returns is called. */
async function holdIndex(proxy) {
  // The watch makes calls too, but only a pass asks for the escrow's activity.
  const activity = chain.escrow.interface.encodeFunctionData("activity");
  const passes = () => proxy.callsTo("eth_call").filter(({ params }) => params[0].data === activity).length;
  const release = hold(proxy, "eth_call");
  const before = passes();
  await chain.rpc("evm_mine");
  await until(() => passes() > before);
  return release;
}

describe("a request's own simulation", () => {
  it("lets an approval be stored and sent ahead of the index, and is not made for a stranger's", async () => {
    const { proxy, oracle, halt, pending, finish } = await setUp();
    const { settlement } = await oracle.proposedGame(players.slice(0, 2));
    await halt();
    await oracle.send(stranger, "Settlement", settlement);
    expect(simulationsAt(proxy)).to.deep.equal([]);

    const release = await holdIndex(proxy);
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
    const release = await holdIndex(proxy);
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
    const release = await holdIndex(proxy);
    const answer = oracle.accept(referee, "Cancel", { gameId, reason: "" });
    await until(() => simulationsAt(proxy).length > 0);
    await clock.pass(1_000);
    expect((await oracle.game(gameId)).status).to.equal("open");
    release();
    await answer;
    await finish(1);
  });

  it("proves no approval after a reorg that has seated another loser", async () => {
    const { proxy, oracle } = await setUp();
    const [winner, loser, other] = players;
    const { gameId, seats } = await oracle.openGame([winner, loser, other]);
    await idle(oracle);
    const fork = await chain.rpc("evm_snapshot");
    const result = resultOf(gameId, seats.slice(0, 2));
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: result.seats });
    await oracle.reach(gameId, ({ payouts }) => payouts.length > 0);
    await oracle.accept(referee, "Result", result);
    await idle(oracle);

    const release = await holdIndex(proxy);
    await chain.rpc("evm_revert", fork);
    await chain.send(operator, chain.escrow, "lock", gameId, [winner.address, other.address]);
    await chain.send(operator, chain.escrow, "refundFor", gameId, [loser.address]);
    await chain.rpc("anvil_mine", 2);
    const before = simulationsAt(proxy).length;
    const resultHash = digestOf(chain.domain, "Result", result);
    const approval = { gameId, winners: [winner.address], prize: 1_800_000n, fee: 200_000n, resultHash };
    const answer = oracle.send(approver, "Settlement", approval);
    await until(() => simulationsAt(proxy).length > before);
    await sleep(250);
    release();
    expect((await answer).body.code).to.equal("wrong_status");
  });

  it("bids by the base fee of now, and not by the index's", async () => {
    const { proxy, halt, open, pending, sent, finish } = await setUp();
    await halt();
    const release = await holdIndex(proxy);
    await chain.rpc("anvil_setNextBlockBaseFeePerGas", toQuantity(parseUnits("5", "gwei")));
    await chain.rpc("evm_mine");
    await open(1);
    await pending(1);
    expect(sent()[0].maxFeePerGas >= parseUnits("10", "gwei")).to.equal(true);
    release();
    await finish(1);
  });

  it("is not gone by once another replica has spent the wallet's money", async () => {
    const slow = await setUp();
    const quick = await setUp({ database: slow.oracle.settings.database });
    const [first, second] = [await quick.oracle.openGame([]), await quick.oracle.openGame([])];
    const agents = [await newAgent(chain), await newAgent(chain)];
    const spending = await authorize(chain, agents[0], first.gameId);
    const bodies = await Promise.all(agents.map((agent) => authorize(chain, agent, second.gameId)));
    await idle(quick.oracle);

    const [simulated, spent] = [Promise.withResolvers(), Promise.withResolvers()];
    slow.proxy.faults = [
      on("eth_simulateV1", async (call, next) => {
        const answer = await next(call);
        simulated.resolve();
        return spent.promise.then(() => answer);
      }),
    ];
    const answers = together(slow, `/v1/games/${second.gameId}/deposits`, bodies);
    await simulated.promise;
    const release = hold(slow.proxy, "eth_getBlockByNumber");
    await postDeposit(quick.oracle, first.gameId, spending);
    await quick.oracle.reach(first.gameId, ({ deposits }) => deposits.length === 1);
    await idle(quick.oracle);
    spent.resolve();
    release();
    await answers;

    await quick.oracle.reach(second.gameId, ({ deposits }) => deposits.length === 1);
    const log = () => [...slow.oracle.log, ...quick.oracle.log].join();
    await until(() => /relay_failed|transaction reverted/.test(log()));
    expect(log()).to.not.include("transaction reverted");
  });
});

describe("a burst of deposits", () => {
  /** An open game, and the bodies of ten deposits for it. */
  async function setUpTen() {
    const stack = await setUp();
    const { gameId } = await stack.oracle.openGame([]);
    const agents = [];
    while (agents.length < 10) agents.push(await newAgent(chain));
    await chain.giveEth(agents[0]);
    const bodies = await Promise.all(agents.map((agent) => authorize(chain, agent, gameId)));
    await idle(stack.oracle);
    const post = () => inOneMoment(stack.oracle, `/v1/games/${gameId}/deposits`, bodies);
    return { ...stack, gameId, bodies, first: agents[0].connect(chain.provider), post };
  }
  const NINE_TAKEN = Array(9).fill(202);

  it("is simulated while the index catches up, and one that would fail is told why", async () => {
    const { proxy, first, halt, post, finish } = await setUpTen();
    await chain.send(first, chain.usdc, "transfer", stranger.address, USDC);
    await halt();
    const release = await holdIndex(proxy);
    const answers = post();
    await until(() => simulationsAt(proxy).length > 0);
    const [{ blockStateCalls }, block] = simulationsAt(proxy)[0].params;
    expect([blockStateCalls[0].calls.length, block]).to.deep.equal([10, await chain.rpc("eth_blockNumber")]);
    release();
    expect(await answers).to.deep.equal(["insufficient_balance", ...NINE_TAKEN]);
    await finish(9);
  });

  it("undoes no refund that the index has yet to see, though the escrow would allow that", async () => {
    const { proxy, gameId, first, post } = await setUpTen();
    await chain.send(first, chain.usdc, "approve", chain.address, USDC);
    const release = await holdIndex(proxy);
    await chain.deposit(first, gameId);
    await chain.send(first, chain.escrow, "refund", gameId);
    const before = simulationsAt(proxy).length;
    const answers = post();
    await until(() => simulationsAt(proxy).length > before);
    await sleep(250);
    release();
    expect(await answers).to.deep.equal(["deposit_refunded", ...NINE_TAKEN]);
  });

  it("is not passed by a node that is behind the index", async () => {
    const { proxy, oracle, first, post } = await setUpTen();
    const old = Number(await chain.rpc("eth_blockNumber"));
    await chain.send(first, chain.usdc, "transfer", stranger.address, USDC);
    await oracle.verdict(stranger);

    proxy.faults = [stoppedAt(old)];
    const answers = post();
    await sleep(500);
    proxy.faults = [];
    expect(await answers).to.deep.equal(["insufficient_balance", ...NINE_TAKEN]);
  });

  it("is not passed by a node that is level with an old index, once a pass has shown that it lags", async () => {
    const { proxy, first, post } = await setUpTen();
    const release = await holdIndex(proxy);
    const old = Number(await chain.rpc("eth_blockNumber"));
    await chain.send(first, chain.usdc, "transfer", stranger.address, USDC);
    await chain.rpc("evm_mine");

    const before = simulationsAt(proxy).length;
    proxy.faults.push(on("eth_getBlockByNumber", stoppedAt(old)));
    const answers = post();
    await until(() => simulationsAt(proxy).length > before);
    proxy.faults.pop();
    release();
    expect(await answers).to.deep.equal(["insufficient_balance", ...NINE_TAKEN]);
  });

  it("is not passed where only the node that simulates is behind", async () => {
    const { proxy, first, post } = await setUpTen();
    const old = Number(await chain.rpc("eth_blockNumber"));
    await chain.send(first, chain.usdc, "transfer", stranger.address, USDC);
    proxy.faults = [on("eth_simulateV1", stoppedAt(old))];
    expect((await post())[0]).to.be.oneOf(["insufficient_balance", "chain_unavailable"]);
  });

  it("has a repeat answered, though the provider refuses to simulate the others", async () => {
    const { proxy, oracle, gameId, bodies, post } = await setUpTen();
    await postDeposit(oracle, gameId, bodies[0]);
    await oracle.reach(gameId, ({ deposits }) => deposits.length === 1);
    proxy.faults = [on("eth_simulateV1", rateLimit(429))];
    expect((await post())[0]).to.equal(200);
  });
});

it("a simulation from before a reorg is not signed by", async () => {
  const { proxy, oracle, sent } = await setUp();
  const { gameId } = await oracle.openGame([]);
  await idle(oracle);
  const fork = await chain.rpc("evm_snapshot");
  await chain.deposit(players[0], gameId);
  await oracle.reach(gameId, ({ deposits }) => deposits.length === 1);

  const [simulated, forked] = [Promise.withResolvers(), Promise.withResolvers()];
  const answerLate = async (call, next) => {
    const answer = await next(call);
    simulated.resolve();
    return forked.promise.then(() => answer);
  };
  Object.assign(proxy, { calls: [], faults: [on("eth_estimateGas", answerLate)] });
  const seats = [{ name: "Ann", kind: "player", wallet: players[0].address }];
  await Promise.all([oracle.accept(referee, "Roster", { gameId, revision: 1, seats }), simulated.promise]);
  await chain.rpc("evm_revert", fork);
  await chain.rpc("anvil_mine", 3);
  await oracle.reach(gameId, ({ deposits }) => deposits.length === 0);
  forked.resolve();

  await oracle.reach(gameId, ({ problem }) => problem);
  expect(sent()).to.deep.equal([]);
});

it("a revert on a block that the provider cannot show holds up no other call", async () => {
  const { proxy, oracle, halt, open, pending, sent, finish, clock } = await setUp({ maxInFlight: 4 });
  const { settlement } = await oracle.proposedGame(players.slice(0, 2));
  const { gameId } = await oracle.openGame([]);
  const agent = await newAgent(chain);
  await chain.giveEth(agent);
  await halt();
  // With the window full, the settlement and the deposit are due together.
  await open(4);
  await pending(4);
  await oracle.accept(approver, "Settlement", settlement);
  await postDeposit(oracle, gameId, await authorize(chain, agent, gameId));
  await chain.usdc.connect(agent.connect(chain.provider)).transfer(stranger.address, USDC);
  await clock.pass(1_000);

  const release = hold(proxy, "eth_getBlockByNumber");
  await chain.rpc("anvil_mine", 2);
  const head = await chain.rpc("eth_blockNumber");
  const before = simulationsAt(proxy).length;
  const isHidden = ({ params }) => params[0] === head && simulationsAt(proxy).length > before;
  proxy.faults = [on("eth_getBlockByNumber", (call, next) => (isHidden(call) ? { result: null } : next(call)))];
  release();
  await until(() => sent().length === 5);
  expect(oracle.log.join()).to.not.include("relay_failed");
  proxy.faults = [];
  await finish(5);
  expect((await oracle.game(settlement.gameId)).status).to.equal("settled");
});
