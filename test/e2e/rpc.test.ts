// For every method that the product calls: a revert, one provider's refusal and no answer are three different things.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { toQuantity } from "ethers";
import { connect } from "../../oracle/rpc/connection.ts";
import { players, startChain, stranger } from "../support/chain.ts";
import { atFirst, hangUp, htmlPage, neverAnswer, rateLimit, sendDropped } from "../support/faults.ts";
import { ROOT } from "../support/files.ts";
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
async function through(t, ...faultsOfEach) {
  const proxies = await Promise.all(faultsOfEach.map(() => startProxy(chain.url)));
  t.after(() => proxies.forEach((proxy) => proxy.stop()));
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
  assert.deepEqual([...named.difference(tried)], []);
});

describe("a read", () => {
  for (const [name, fault] of Object.entries({ ...REFUSALS, ...SILENCES })) {
    it(`that meets ${name} is answered by the next provider`, async (t) => {
      for (const [method, params] of Object.entries(READS)) {
        const { proxies, ask } = await through(t, [fault], []);
        assert.deepEqual(await ask(method), await chain.rpc(method, ...params), method);
        assert.deepEqual([proxies[0].calls.length, proxies[1].calls.length], [1, 1], method);
      }
    });
  }

  it("that fails once, or is never answered, is asked of the same provider again", async (t) => {
    const faults = [...Object.values({ ...REFUSALS, ...SILENCES }), neverAnswer, () => ({ result: null })];
    for (const fault of faults) {
      const { proxies, ask } = await through(t, [atFirst(1, "eth_estimateGas", fault)]);
      assert.equal(await ask("eth_estimateGas"), await chain.rpc("eth_estimateGas", ...READS.eth_estimateGas));
      assert.equal(proxies[0].calls.length, 2);
    }
  });

  it("that every provider fails is never taken for a revert, and has the words of each", async (t) => {
    const [plan, notAllowed] = Object.values(REFUSALS);
    const refused = await through(t, [plan], [notAllowed]);
    const unanswered = await through(t, [plan], [() => ({ result: null })]);
    await Promise.all([
      assert.rejects(refused.ask("eth_estimateGas"), {
        fault: "refused",
        message:
          "RPC URL 1 failed on eth_estimateGas: Monthly capacity limit exceeded for [hidden]; " +
          "RPC URL 2 failed on eth_estimateGas: method eth_estimateGas is not allowed",
      }),
      assert.rejects(unanswered.ask("eth_call"), { fault: "unavailable" }),
    ]);
  });

  it("that fails in the EVM is a revert, and no other provider is asked", async (t) => {
    const [invalid, endless] = players.slice(0, 2).map(({ address }) => address);
    await chain.rpc("anvil_setCode", invalid, "0xfe");
    await chain.rpc("anvil_setCode", endless, "0x5b600056");
    const { proxies, ask } = await through(t, [], []);
    for (const call of [callOf("claim", stranger.address), { to: invalid }, { to: endless }]) {
      for (const method of ["eth_call", "eth_estimateGas"])
        await assert.rejects(ask(method, [{ ...call, gas: toQuantity(100_000) }, "latest"]), { fault: "reverted" });
    }
    assert.deepEqual([proxies[0].calls.length, proxies[1].calls.length], [6, 0]);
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
    it(`that gets ${name} is mined through the other provider`, async (t) => {
      const { ask } = await through(t, onSend(fault), []);
      const receipt = await chain.receiptOf(await ask("eth_sendRawTransaction", [await signed()]));
      assert.equal(receipt.status, "0x1");
    });
  }

  it("that one provider has already is not held up by another that hangs", async (t) => {
    const raw = await signed();
    await chain.receiptOf(await chain.rpc("eth_sendRawTransaction", raw));
    const { proxies, ask } = await through(t, [], onSend(neverAnswer));
    await assert.rejects(ask("eth_sendRawTransaction", [raw]), { fault: "refused", message: /nonce too low/ });
    assert.ok(proxies[1].calls.length < 5, "it waited for every round of the one that hangs");
  });

  it("is sent again after a passing fault, but not where the node objects to the transaction itself", async (t) => {
    const raw = await signed();
    const { proxies, ask } = await through(t, [atFirst(1, "eth_sendRawTransaction", htmlPage(500))]);
    await chain.receiptOf(await ask("eth_sendRawTransaction", [raw]));
    await assert.rejects(ask("eth_sendRawTransaction", [raw]), { fault: "refused" });
    assert.equal(proxies[0].calls.length, 3);
  });
});
