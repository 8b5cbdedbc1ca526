// For every method that the product calls: a revert, one provider's refusal and no answer are three different things.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { id, toQuantity } from "ethers";
import { connect } from "../../oracle/rpc/connection.ts";
import { chainErrorOf } from "../../oracle/rpc/errors.ts";
import { players, startChain, stranger } from "../support/chain.ts";
import { atFirst, hangUp, htmlPage, neverAnswer, rateLimit, sendDropped } from "../support/faults.ts";
import { ROOT } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";

const chain = await startChain();
after(chain.stop);

const mined = await chain.send(chain.admin, chain.usdc, "mint", stranger.address, 1);
const callOf = (name, ...args) => ({ to: chain.address, data: chain.escrow.interface.encodeFunctionData(name, args) });

const READS = {
  eth_call: [callOf("activity"), "latest"],
  eth_estimateGas: [callOf("activity"), "latest"],
  eth_gasPrice: [],
  eth_getBalance: [stranger.address, "latest"],
  eth_getBlockByNumber: ["0x1", false],
  eth_getBlockReceipts: ["0x1"],
  eth_getCode: [chain.address, "latest"],
  eth_getLogs: [{ address: chain.address, fromBlock: "0x0", toBlock: "0x5" }],
  eth_getProof: [chain.address, [], "latest"],
  eth_getTransactionByHash: [mined],
  eth_getTransactionCount: [stranger.address, "latest"],
  eth_getTransactionReceipt: [mined],
  eth_maxPriorityFeePerGas: [],
  eth_simulateV1: [{ blockStateCalls: [{ calls: [callOf("activity")] }] }, "latest"],
};

const REFUSALS = {
  "a plan's limit": () => rpcError(-32005, `Monthly capacity limit exceeded for ${PROVIDER_KEY}`),
  "a method that is not allowed": ({ method }) => rpcError(-32601, `method ${method} is not allowed`),
  "an internal error": () => rpcError(-32603, "Internal error"),
  "an internal error under HTTP 500": () => rpcError(-32603, "Internal error", 500),
};
const SILENCES = {
  "an error page": htmlPage(500),
  "a dropped connection": hangUp,
  "a rate limit": rateLimit(200),
  "a result of the wrong form": () => ({ result: "OK" }),
};

/** A connection through one provider for each list of faults. */
async function through(...faultsOfEach) {
  const proxies = await Promise.all(faultsOfEach.map(() => startProxy(chain.url)));
  afterTest(() => proxies.forEach((proxy) => proxy.stop()));
  const { client } = await connect({ rpcUrls: proxies.map(({ url }) => url) });
  proxies.forEach((proxy, i) => Object.assign(proxy, { faults: faultsOfEach[i], calls: [] }));
  return { proxies, ask: (method, params = READS[method]) => client.request({ method, params }) };
}

it("tries every method that the source names", () => {
  const source = globSync("oracle/!(web)/**/*.ts", { cwd: ROOT })
    .map((file) => readFileSync(join(ROOT, file), "utf8"))
    .join();
  const named = new Set([...source.matchAll(/method: "(eth_\w+)"/g)].map(([, method]) => method));
  const tried = new Set([...Object.keys(READS), "eth_chainId", "eth_sendRawTransaction"]);
  expect([...named.difference(tried)]).to.deep.equal([]);
});

describe("a read", () => {
  for (const [name, fault] of Object.entries({ ...REFUSALS, ...SILENCES })) {
    it(`that meets ${name} is answered by the next provider`, async () => {
      for (const [method, params] of Object.entries(READS)) {
        const { proxies, ask } = await through([fault], []);
        expect(await ask(method), method).to.deep.equal(await chain.rpc(method, ...params));
        expect([proxies[0].calls.length, proxies[1].calls.length], method).to.deep.equal([1, 1]);
      }
    });
  }

  it("that fails once, or is never answered, is asked of the same provider again", async () => {
    const faults = [...Object.values({ ...REFUSALS, ...SILENCES }), neverAnswer, () => ({ result: null })];
    for (const fault of faults) {
      const { proxies, ask } = await through([atFirst(1, "eth_estimateGas", fault)]);
      expect(await ask("eth_estimateGas")).to.equal(await chain.rpc("eth_estimateGas", ...READS.eth_estimateGas));
      expect(proxies[0].calls.length).to.equal(2);
    }
  });

  it("that every provider fails is never taken for a revert, and has the words of each", async () => {
    const [plan, notAllowed] = Object.values(REFUSALS);
    const refused = await through([plan], [notAllowed]);
    const unanswered = await through([plan], [() => ({ result: null })]);
    await Promise.all([
      expect(refused.ask("eth_estimateGas")).to.be.rejectedLike({
        fault: "refused",
        message:
          "RPC URL 1 failed on eth_estimateGas: Monthly capacity limit exceeded for [hidden]; " +
          "RPC URL 2 failed on eth_estimateGas: method eth_estimateGas is not allowed",
      }),
      expect(unanswered.ask("eth_call")).to.be.rejectedLike({ fault: "unavailable" }),
    ]);
  });

  it("that fails in the EVM is a revert, and no other provider is asked", async () => {
    const [invalid, endless] = players.slice(0, 2).map(({ address }) => address);
    await chain.rpc("anvil_setCode", invalid, "0xfe");
    await chain.rpc("anvil_setCode", endless, "0x5b600056");
    const { proxies, ask } = await through([], []);
    for (const call of [callOf("claim", stranger.address), { to: invalid }, { to: endless }]) {
      for (const method of ["eth_call", "eth_estimateGas"])
        await expect(ask(method, [{ ...call, gas: toQuantity(100_000) }, "latest"])).to.be.rejectedLike({
          fault: "reverted",
        });
    }
    expect([proxies[0].calls.length, proxies[1].calls.length]).to.deep.equal([6, 0]);
  });
});

describe("a transaction", () => {
  const signed = async () => {
    const wallet = players[2].connect(chain.provider);
    return wallet.signTransaction(await wallet.populateTransaction({ to: wallet.address }));
  };
  const onSend = (fault) => [on("eth_sendRawTransaction", fault)];
  const LIES = {
    "a hash, and is dropped": sendDropped,
    "a false claim that its nonce is too low": () => rpcError(-32000, "nonce too low"),
    "no answer at all": neverAnswer,
  };

  for (const [name, fault] of Object.entries({ ...REFUSALS, ...SILENCES, ...LIES })) {
    it(`that gets ${name} is mined through the other provider`, async () => {
      const { ask } = await through(onSend(fault), []);
      const receipt = await chain.receiptOf(await ask("eth_sendRawTransaction", [await signed()]));
      expect(receipt.status).to.equal("0x1");
    });
  }

  it("that one provider has already is not held up by another that hangs", async () => {
    const raw = await signed();
    await chain.receiptOf(await chain.rpc("eth_sendRawTransaction", raw));
    const { proxies, ask } = await through([], onSend(neverAnswer));
    await expect(ask("eth_sendRawTransaction", [raw])).to.be.rejectedLike({
      fault: "refused",
      message: /nonce too low/,
    });
    expect(proxies[1].calls.length, "it waited for every round of the one that hangs").to.be.below(5);
  });

  it("is sent again after a passing fault, but not where the node objects to the transaction itself", async () => {
    const raw = await signed();
    const { proxies, ask } = await through([atFirst(1, "eth_sendRawTransaction", htmlPage(500))]);
    await chain.receiptOf(await ask("eth_sendRawTransaction", [raw]));
    await expect(ask("eth_sendRawTransaction", [raw])).to.be.rejectedLike({ fault: "refused" });
    expect(proxies[0].calls.length).to.equal(3);
  });
});

it("a block's hash that the node does not know means that it is behind, and not that it refuses hashes", async () => {
  const { ask } = await through([on("eth_simulateV1", () => rpcError(-32001, "Resource not found"))]);
  const faultOf = (...request) => ask(...request).catch((error) => chainErrorOf(error).fault);
  const lostBlock = { blockHash: id("a block that a reorg took") };
  for (const method of ["eth_call", "eth_getBalance", "eth_getCode", "eth_getTransactionCount"])
    expect(await faultOf(method, READS[method].with(1, lostBlock)), method).to.equal("behind");
  expect(await faultOf("eth_simulateV1")).to.equal("refused");
});
