// What holds only off `local`: the age of a head counts, and calls to the provider are few.
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { connect } from "../../oracle/rpc/connection.ts";
import { operator, startChain, stranger } from "../support/chain.ts";
import { newClock } from "../support/clock.ts";
import { embed } from "../support/embedded.ts";
import { stoppedAt } from "../support/faults.ts";
import { afterTest } from "../support/lifetime.ts";
import { assertProblem } from "../support/oracle.ts";
import { startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const chain = await startChain({ network: "base", anvilArgs: ["--block-time", "1", "--mixed-mining"] });
after(chain.stop);

async function behindProxy(options, ...moreUrls) {
  const proxy = await startProxy(chain.url);
  const oracle = await embed(chain, { network: "base", rpcUrls: [proxy.url, ...moreUrls], ...options });
  afterTest(() => oracle.stop().then(proxy.stop));
  await oracle.ready();
  return { proxy, oracle };
}

/** Stops a provider at this block, and waits until that is too old for a "no". */
async function stall(proxy) {
  const { number, timestamp } = await chain.provider.getBlock("latest");
  proxy.faults = [stoppedAt(number)];
  await until(() => Date.now() / 1000 > timestamp + 3.5);
}

describe("on Base", () => {
  it("an idle oracle makes at most 20 calls in a minute, even with a game that is not final yet", async () => {
    const clock = newClock();
    const { proxy, oracle } = await behindProxy({ operator: privateKeyToAccount(operator.privateKey), clock });
    const { game } = await oracle.settledGame();
    expect(game.transactions[2].finality).to.equal("latest");
    await until(async () => (await oracle.get("/v1/status")).body.pendingTransactions === "0");
    proxy.calls = [];
    await clock.pass(60_000);
    expect(proxy.calls.length > 0 && proxy.calls.length <= 20, String(proxy.calls.map(({ method }) => method))).to.be
      .ok;
  });

  it("a head that has stopped gives 503, not a no", async () => {
    const { proxy, oracle } = await behindProxy();
    expect((await oracle.verdict(stranger)).reason).to.equal("no_deposit");
    await stall(proxy);
    assertProblem(await oracle.get(`/v1/deposits/${stranger.address}`), 503, "chain_unavailable", /too old/);
  });

  it("a head that has stopped is left for the next URL", async () => {
    const { proxy, oracle } = await behindProxy({}, chain.url);
    await stall(proxy);
    expect((await oracle.verdict(stranger)).reason).to.equal("no_deposit");
  });

  it("a URL is left once, however many find its answer stale", async () => {
    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    const { client, failOver } = await connect({ rpcUrls: [proxy.url, chain.url] });
    await client.getBlock();
    failOver();
    failOver();
    await client.getBlock();
    expect(proxy.callsTo("eth_getBlockByNumber").length).to.equal(1);
  });
});
