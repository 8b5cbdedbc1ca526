// Which simulations the sender signs by.
import { expect } from "chai";
import { RELAY_GAS } from "../../oracle/games/relay.ts";
import { hold, setUpBursts } from "../support/bursts.ts";
import { approver, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { lacks } from "../support/faults.ts";
import { on } from "../support/proxy.ts";
import { authorize, idle, newAgent, postDeposit } from "../support/relay.ts";
import { until } from "../support/wait.ts";

let chain;
before(async () => (chain = await startChain()));
after(() => chain.stop());

const INTERNAL_ERROR = { error: { code: -32603, message: "internal error" } };
const setUp = (options) => setUpBursts(chain, options);
const simulationsAt = (proxy) => proxy.calls.filter(({ method }) => /estimateGas|simulateV1/.test(method));

it("a simulation is not signed by once another replica has spent the wallet's money", async () => {
  const slow = await setUp();
  const quick = await setUp({ database: slow.oracle.settings.database });
  const [first, second] = [await quick.oracle.openGame([]), await quick.oracle.openGame([])];
  const agent = await newAgent(chain);
  const [spending, late] = [await authorize(chain, agent, first.gameId), await authorize(chain, agent, second.gameId)];
  await idle(quick.oracle);

  // The simulation that admits a deposit has more gas than the sender's quote.
  const isQuoteOfLate = ({ method, params: [trial] = [] }) =>
    method === "eth_estimateGas" && Number(trial.gas) === RELAY_GAS && trial.data.includes(late.signature.slice(2));
  const [quoted, spent] = [Promise.withResolvers(), Promise.withResolvers()];
  // The quick replica cannot quote the late deposit, so it sends the other.
  quick.proxy.faults = [lacks("eth_simulateV1"), (call, next) => (isQuoteOfLate(call) ? INTERNAL_ERROR : next(call))];
  slow.proxy.faults = [
    async (call, next) => {
      const answer = await next(call);
      if (!isQuoteOfLate(call)) return answer;
      quoted.resolve();
      return spent.promise.then(() => answer);
    },
  ];
  await postDeposit(slow.oracle, second.gameId, late);
  await quoted.promise;
  const release = hold(slow.proxy, "eth_getBlockByNumber");
  await postDeposit(quick.oracle, first.gameId, spending);
  await quick.oracle.reach(first.gameId, ({ deposits }) => deposits.length === 1);
  await idle(quick.oracle);
  spent.resolve();
  release();

  await until(() => slow.oracle.log.join().includes("relay_failed"));
  expect(slow.sent().filter(({ data }) => data.includes(late.signature.slice(2)))).to.deep.equal([]);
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
