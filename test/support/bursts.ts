// An oracle behind a proxy, on a node that mines only when a test says so.
import { expect } from "chai";
import { Transaction } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { operator, referee, USDC } from "./chain.ts";
import { newClock } from "./clock.ts";
import { embed } from "./embedded.ts";
import { baseRules } from "./faults.ts";
import { afterTest } from "./lifetime.ts";
import { newGameId } from "./oracle.ts";
import { on, startProxy } from "./proxy.ts";
import { idle } from "./relay.ts";
import { until } from "./wait.ts";

const account = privateKeyToAccount(operator.privateKey);

export const times = (count, make) => Promise.all(Array.from({ length: count }, make));

export async function setUpBursts(chain, options) {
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

/** Holds back each call of `method`, and so the index, until the function that it returns is called. */
export function hold(proxy, method) {
  const gate = Promise.withResolvers();
  proxy.faults.unshift(on(method, (call, next) => gate.promise.then(() => next(call))));
  afterTest(gate.resolve);
  return gate.resolve;
}

/** Holds the index's pass back until all the requests have come, so that they go on as one group. */
export async function together({ proxy, oracle }, path, bodies) {
  const release = hold(proxy, "eth_getBlockByNumber");
  const before = proxy.callsTo("eth_getBlockByNumber").length;
  await until(() => proxy.callsTo("eth_getBlockByNumber").length > before);
  const answers = Promise.all(bodies.map((body) => oracle.post(path, body)));
  await Promise.all(bodies.map(() => oracle.get("/healthz")));
  release();
  return (await answers).map(({ status, body }) => body.code ?? status);
}
