// A message or a deposit is judged on a pass of the index that began after it arrived, whatever the index held before.
import { expect } from "chai";
import { Indexer } from "../../oracle/indexer/indexer.ts";
import { hold, setUpBursts, times } from "../support/bursts.ts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { rateLimit, stoppedAt } from "../support/faults.ts";
import { digestOf, resultOf } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { on } from "../support/proxy.ts";
import { authorize, idle, newAgent, postDeposit } from "../support/relay.ts";
import { spyOn } from "../support/spies.ts";
import { until } from "../support/wait.ts";

let chain;
before(async () => (chain = await startChain()));
after(() => chain.stop());

const setUp = () => setUpBursts(chain);
const newestBlock = async () => Number(await chain.rpc("eth_blockNumber"));
const outcomeOf = ({ status, body }) => body.code ?? status;

/** Leaves the index stuck in a pass that has read its head, until the function that it returns is called. */
async function holdIndex({ proxy, oracle }) {
  await idle(oracle);
  // The watch makes calls too, but only a pass asks for the escrow's activity.
  const activity = chain.escrow.interface.encodeFunctionData("activity");
  const passes = () => proxy.callsTo("eth_call").filter(({ params }) => params[0].data === activity).length;
  const release = hold(proxy, "eth_call");
  const before = passes();
  await chain.rpc("evm_mine");
  await until(() => passes() > before);
  return release;
}

/** Makes the requests, and releases the index only once each of them is waiting for a pass. */
async function outcomesAfter(release, requests) {
  const { calls } = spyOn(Indexer.prototype, "refresh");
  const answers = Promise.all(requests.map((request) => request()));
  await until(() => calls.length >= requests.length);
  release();
  return (await answers).map(outcomeOf);
}

describe("while the index is behind", () => {
  it("a Roster whose player has withdrawn is refused, though a node that lags would lock it", async () => {
    const stack = await setUp();
    const { proxy, oracle } = stack;
    const { gameId, seats } = await oracle.openGame(players.slice(0, 2));
    await oracle.reach(gameId, ({ deposits }) => deposits.length === 2);
    const release = await holdIndex(stack);
    proxy.faults.push(on("eth_estimateGas", stoppedAt(await newestBlock())));
    await chain.send(players[0], chain.escrow, "refund", gameId);

    const post = () => oracle.send(referee, "Roster", { gameId, revision: 1, seats });
    expect(await outcomesAfter(release, [post])).to.deep.equal(["not_a_depositor"]);
  });

  it("an approval is refused after a reorg that has seated another loser", async () => {
    const stack = await setUp();
    const { oracle } = stack;
    const [winner, loser, other] = players;
    const { gameId, seats } = await oracle.openGame([winner, loser, other]);
    await idle(oracle);
    const fork = await chain.rpc("evm_snapshot");
    const result = resultOf(gameId, seats.slice(0, 2));
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: result.seats });
    await oracle.reach(gameId, ({ payouts }) => payouts.length > 0);
    await oracle.accept(referee, "Result", result);

    const release = await holdIndex(stack);
    await chain.rpc("evm_revert", fork);
    await chain.send(operator, chain.escrow, "lock", gameId, [winner.address, other.address]);
    await chain.send(operator, chain.escrow, "refundFor", gameId, [loser.address]);
    await chain.rpc("anvil_mine", 2);
    const resultHash = digestOf(chain.domain, "Result", result);
    const approval = { gameId, winners: [winner.address], prize: 1_800_000n, fee: 200_000n, resultHash };
    const post = () => oracle.send(approver, "Settlement", approval);
    expect(await outcomesAfter(release, [post])).to.deep.equal(["wrong_status"]);
  });

  it("a referee's repeat and a stranger's message are answered without it", async () => {
    const stack = await setUp();
    const open = { gameId: newGameId(), buyIn: USDC };
    await stack.oracle.accept(referee, "Open", open);
    await holdIndex(stack);
    const answers = [await stack.oracle.send(referee, "Open", open), await stack.oracle.send(stranger, "Open", open)];
    expect(answers.map(outcomeOf)).to.deep.equal([200, "bad_signature"]);
  });
});

describe("a burst of deposits", () => {
  /** An open game, and a request for each of ten deposits to it. */
  async function setUpTen() {
    const stack = await setUp();
    const { gameId } = await stack.oracle.openGame([]);
    const agents = [];
    while (agents.length < 10) agents.push(await newAgent(chain));
    await chain.giveEth(agents[0]);
    const bodies = await times(10, (_, i) => authorize(chain, agents[i], gameId));
    const posts = bodies.map((body) => () => postDeposit(stack.oracle, gameId, body));
    return { ...stack, gameId, first: agents[0].connect(chain.provider), posts };
  }
  const NINE_TAKEN = Array(9).fill(202);

  it("is simulated together at the new head, and one that would fail is told why", async () => {
    const stack = await setUpTen();
    const release = await holdIndex(stack);
    await chain.send(stack.first, chain.usdc, "transfer", stranger.address, USDC);
    const head = await newestBlock();
    expect(await outcomesAfter(release, stack.posts)).to.deep.equal(["insufficient_balance", ...NINE_TAKEN]);
    const [{ blockStateCalls }, block] = stack.proxy.callsTo("eth_simulateV1")[0].params;
    expect([blockStateCalls[0].calls.length, Number(block)]).to.deep.equal([10, head]);
    await idle(stack.oracle);
  });

  it("undoes no refund that the index has yet to see, though the escrow would allow that", async () => {
    const stack = await setUpTen();
    const { first, gameId } = stack;
    await chain.send(first, chain.usdc, "approve", chain.address, USDC);
    const release = await holdIndex(stack);
    await chain.deposit(first, gameId);
    await chain.send(first, chain.escrow, "refund", gameId);
    expect(await outcomesAfter(release, stack.posts)).to.deep.equal(["deposit_refunded", ...NINE_TAKEN]);
    await idle(stack.oracle);
  });

  it("is not passed where the node that simulates is behind", async () => {
    const stack = await setUpTen();
    const release = await holdIndex(stack);
    stack.proxy.faults.push(on("eth_simulateV1", stoppedAt(await newestBlock())));
    await chain.send(stack.first, chain.usdc, "transfer", stranger.address, USDC);
    const [outcome] = await outcomesAfter(release, stack.posts);
    expect(outcome).to.be.oneOf(["insufficient_balance", "chain_unavailable"]);
  });

  it("has a repeat answered, though the provider refuses to simulate the others", async () => {
    const stack = await setUpTen();
    await stack.posts[0]();
    await stack.oracle.reach(stack.gameId, ({ deposits }) => deposits.length === 1);
    const release = await holdIndex(stack);
    stack.proxy.faults.push(on("eth_simulateV1", rateLimit(429)));
    const [outcome] = await outcomesAfter(release, stack.posts);
    expect(outcome).to.equal(200);
  });
});
