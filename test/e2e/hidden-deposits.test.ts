// A reorg changes what a call depends on, between the call's acceptance and its simulation.
import { expect } from "chai";
import { operator, players, referee, startChain, USDC } from "../support/chain.ts";
import { newClock } from "../support/clock.ts";
import { embedWithKey } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { seatsOf } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { withdrawAhead } from "../support/outbidding.ts";
import { startProxy } from "../support/proxy.ts";
import { authorize, holds, idle, newAgent, postDeposit } from "../support/relay.ts";
import { until } from "../support/wait.ts";

const [ash, birch] = players;

async function setUp() {
  const [chain, clock] = [await startChain(), newClock()];
  const proxy = await startProxy(chain.url);
  const oracle = await embedWithKey(chain, { rpcUrls: [proxy.url], relay: {}, clock });
  afterTest(() => oracle.stop().then(proxy.stop).then(chain.stop));

  /** From the first simulation of the sender's that `isDue` picks, the chain is one that left off at `fork`. */
  function reorgAtSimulation(fork, isDue) {
    let reorg;
    async function replace() {
      const height = await chain.provider.getBlockNumber();
      await chain.rpc("evm_revert", fork);
      await chain.rpc("anvil_mine", height + 1 - (await chain.provider.getBlockNumber()));
    }
    proxy.faults = [
      async (call, next) => {
        // One that is made ahead, at "latest", is refused, so that the sender has to make another.
        if (call.method === "eth_estimateGas" && call.params[1] === "latest")
          return { error: { code: 3, message: "execution reverted" } };
        if (call.method === "eth_estimateGas" && isDue()) reorg ??= replace();
        await reorg;
        return next(call);
      },
    ];
    return () => until(() => reorg !== undefined).then(() => reorg);
  }
  return { chain, clock, oracle, reorgAtSimulation };
}

async function hideDepositOfSeat() {
  const { chain, clock, oracle, reorgAtSimulation } = await setUp();
  const { gameId } = await oracle.openGame([ash]);
  await idle(oracle);
  const fork = await chain.rpc("evm_snapshot");
  await chain.deposit(birch, gameId);
  reorgAtSimulation(fork, () => true);
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: seatsOf([ash, birch]) });
  const { status, problem } = await oracle.reach(gameId, ({ problem }) => problem);
  expect([status, problem.code, problem.wallets]).to.deep.equal(["locking", "deposit_missing", [birch.address]]);
  return { chain, clock, oracle, gameId };
}

it("a lock waits for a deposit that is mined again, and nobody is said to have withdrawn", async () => {
  const { chain, clock, oracle, gameId } = await hideDepositOfSeat();
  await chain.deposit(birch, gameId);
  await oracle.reach(gameId, holds(birch));
  clock.jump(2_000);
  expect((await oracle.reach(gameId, "locked")).pot).to.equal("2000000");
});

it("a Roster whose deposit stays away ends after a minute, and another can follow", async () => {
  const { clock, oracle, gameId } = await hideDepositOfSeat();
  const { problem } = await oracle.reach(gameId, ({ status }) => (clock.jump(20_000), status === "open"));
  expect(problem.code).to.equal("not_a_depositor");
  expect(problem.detail).to.match(/^A reorg has taken out .* It has not come back/);
  await oracle.accept(referee, "Roster", { gameId, revision: 2, seats: seatsOf([ash]) });
  await oracle.reach(gameId, "locked");
});

it("a relayed deposit is not dropped for a revert on a fork that the index has not seen", async () => {
  const { chain, oracle, reorgAtSimulation } = await setUp();
  const agent = await newAgent(chain);
  const fork = await chain.rpc("evm_snapshot");
  const { gameId } = await oracle.openGame([]);
  await idle(oracle);
  const reorged = reorgAtSimulation(fork, () =>
    oracle.log.some((line) => line.includes("accepted a deposit to relay")),
  );
  expect((await postDeposit(oracle, gameId, await authorize(chain, agent, gameId))).status).to.equal(202);
  await reorged();
  await oracle.reach(gameId, holds(agent));
});

it("a lock that has reverted is not signed again for a success on a fork that the index has not seen", async () => {
  const { chain, clock, oracle, reorgAtSimulation } = await setUp();
  const { gameId, seats } = await oracle.openGame([ash]);
  await idle(oracle);
  const signed = (kind) => oracle.log.filter((line) => line.includes("sending a") && line.includes(`"${kind}"`)).length;
  await chain.rpc("evm_setAutomine", false);
  const fork = await chain.rpc("evm_snapshot");
  const nonce = await chain.provider.getTransactionCount(operator.address);
  const pooled = (count) => until(async () => Number((await chain.rpc("txpool_status")).pending) === count);
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
  await pooled(1);

  // With another transaction in flight, the sender does not doubt the next nonce.
  await oracle.accept(referee, "Open", { gameId: newGameId(), buyIn: USDC });
  await pooled(2);
  const [inFlight] = Object.values((await chain.rpc("txpool_content")).pending);
  await chain.rpc("anvil_dropTransaction", inFlight[nonce + 1].hash);

  await withdrawAhead(chain, ash, gameId);
  const reorged = reorgAtSimulation(fork, () => true);
  await chain.rpc("evm_mine");
  await reorged();
  await until(() => oracle.log.some((line) => line.includes("rolled the index back")));
  await chain.rpc("evm_setAutomine", true);
  await oracle.reach(gameId, ({ status }) => (clock.jump(1_000), status === "locked"));
  expect(signed("lock")).to.equal(1);
});
