// The oracle never says "no deposit" when it only doesn't know yet, whatever its provider does.
import { join } from "node:path";
import { expect } from "chai";
import { sync } from "../../oracle/indexer/sync.ts";
import { CALLS_PER_PAGE } from "../../oracle/rpc/log-window.ts";
import { readCursor } from "../../oracle/store/cursor.ts";
import { openStore } from "../../oracle/store/store.ts";
import { operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import * as faults from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { assertIndexIsWhole, playRandomGame } from "../support/history.ts";
import { afterTest } from "../support/lifetime.ts";
import { toJson } from "../support/messages.ts";
import { assertProblem, newGameId, serve, serveSettings } from "../support/oracle.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";
import { newSyncContext } from "../support/syncing.ts";
import { sleep, until } from "../support/wait.ts";

const SEED = process.env.SEED ?? "1";
const { atFirst, sometimes } = faults;

const chain = await startChain();
after(chain.stop);
const random = faults.seeded(SEED);
for (let i = 0; i < 4; i++) await playRandomGame(chain, random);

async function behind(provider, target = chain, options = {}) {
  const proxy = await startProxy(target.url);
  proxy.faults = provider;
  const oracle = await embed(target, { rpcUrls: [proxy.url], ...options });
  afterTest(() => oracle.stop().then(proxy.stop));
  return { proxy, oracle };
}

const PROVIDERS = {
  "a cap of 500 blocks": () => [faults.rangeCap(500, "base")],
  "a cap of 10 blocks": () => [faults.rangeCap(10, "alchemy")],
  "a cap of 5 blocks": () => [faults.rangeCap(5, "quicknode")],
  "a cap on results": () => [faults.resultCap(8)],
  "a cap on the response's size": () => [
    faults.resultCap(8, "Log response size exceeded. Please reduce query block range."),
  ],
  "a cap on results that one block passes": () => [faults.resultCap(2)],
  "a cap that it does not mention": () => [faults.silentCap(30)],
  "rate limits under HTTP 429 and 200": (random) =>
    [429, 200].map((status) => sometimes(random, 0.1, faults.rateLimit(status))),
  "error pages and dropped connections": (random) =>
    [faults.htmlPage(502), faults.htmlPage(200), faults.hangUp].map((fault) => sometimes(random, 0.07, fault)),
  "time-outs": () => [atFirst(1, "eth_getBlockByNumber", faults.neverAnswer)],
  "empty and null answers": (random) =>
    [faults.emptyLogs, faults.nullLogs].map((fault) => sometimes(random, 0.3, fault)),
  "blocks left out": (random) => [sometimes(random, 0.6, faults.leaveOutBlock(random))],
  "single logs left out": (random) => [sometimes(random, 0.6, faults.leaveOutLog(random))],
  "lists cut short": (random) => [sometimes(random, 0.6, faults.cutShort(random))],
  "repeated logs": (random) => [faults.repeatLog(random)],
  "no old state and no blockTimestamp": () => [faults.noOldState, faults.noBlockTimestamp],
  "nodes that lag": (random) => [sometimes(random, 0.3, faults.lagging(3))],
  "all of these": faults.everything,
};

describe(`a first sync and a live game (SEED=${SEED}), through a provider with`, () => {
  for (const [name, provider] of Object.entries(PROVIDERS)) {
    it(name, async () => {
      const snapshot = await chain.rpc("evm_snapshot");
      const random = faults.seeded(`${SEED} ${name}`);
      const { oracle } = await behind(provider(random));
      afterTest(() => chain.rpc("evm_revert", snapshot));
      // A head that lags, and is not behind the index, cannot be told from the real one. It gives a true "no" of its own block.
      const headMayLag = name === "nodes that lag" || name === "all of these";
      const replies = [];
      let highest = 0;

      await playRandomGame(chain, random, (wallet, gameId, block) =>
        until(async () => {
          const { status, body } = await oracle.get(`/v1/deposits/${wallet.address}?gameId=${gameId}`);
          replies.push(body);
          if (status === 503) return false;
          expect(body.ok || (headMayLag && Number(body.asOfBlock) < block), `a false no: ${toJson(body)}`).to.be.ok;
          expect(Number(body.asOfBlock), "the index went backwards").to.be.at.least(highest);
          highest = Number(body.asOfBlock);
          return body.ok;
        }),
      );
      await assertIndexIsWhole(chain, oracle);
      expect(oracle.log.join(), "lag was taken for a reorg").to.not.include("reorg");
      expect(oracle.log.join() + toJson(replies)).to.not.include(PROVIDER_KEY);
    });
  }
});

describe("a cap on the range", () => {
  for (const [provider, wasted] of [
    ["base", 1],
    ["alchemy", 1],
    ["quicknode", 1],
    ["infura", 1],
    ["unexplained", 7],
  ]) {
    it(`in ${provider} wording costs at most ${wasted} refused calls, and then at most one for each block with activity`, async () => {
      const { proxy, oracle } = await behind([faults.rangeCap(10, provider)]);
      await oracle.ready();
      const blocks = new Set(
        (await chain.escrow.queryFilter(chain.escrow.filters.Activity())).map(({ blockNumber }) => blockNumber),
      );
      const spans = proxy.callsTo("eth_getLogs").map(faults.spanOf);
      const served = spans.filter((span) => span <= 10);

      expect(spans.length - served.length, String(spans)).to.be.at.most(wasted);
      expect(served.length, String(spans)).to.be.at.most(
        Math.min(blocks.size, Math.ceil((await chain.provider.getBlockNumber()) / 10)),
      );
      expect(Math.max(...served)).to.equal(10);
    });
  }
});

describe("a verdict", () => {
  it("is 503 and never a no while the provider hides a deposit, or is behind the index", async () => {
    const { proxy, oracle } = await behind([]);
    const lagging = await behind([]);
    const gameId = newGameId();
    await chain.send(operator, chain.escrow, "open", gameId, USDC, referee.address);
    for (const each of [oracle, lagging.oracle]) await each.reach(gameId, "open");
    proxy.faults = [on("eth_getLogs", () => rpcError(-32000, `no backend for ${proxy.url}, key ${PROVIDER_KEY}`))];
    proxy.faults.push(on("eth_getBlockReceipts", () => rpcError(-32601, `not on the plan of ${PROVIDER_KEY}`)));
    lagging.proxy.faults = [faults.lagging(3)];
    await chain.deposit(players[0], gameId);

    const path = `/v1/deposits/${players[0].address}?gameId=${gameId}`;
    const [hidden, late] = await Promise.all([oracle.get(path), lagging.oracle.get(path)]);
    assertProblem(hidden, 503, "chain_unavailable", /provider said/);
    assertProblem(late, 503, "chain_unavailable", /behind the index/);
    expect(toJson(hidden.body) + oracle.log.join()).to.not.include(PROVIDER_KEY);

    proxy.faults = [];
    expect((await oracle.get(path)).body.ok).to.equal(true);
  });

  it("of no shares its read of the head with a flood of others", async () => {
    const { proxy, oracle } = await behind([]);
    await oracle.ready();
    proxy.faults = [on("eth_getBlockByNumber", (call, next) => sleep(300).then(() => next(call)))];
    proxy.calls = [];
    const verdicts = await Promise.all(Array.from({ length: 200 }, () => oracle.verdict(stranger)));
    expect(verdicts.every(({ reason }) => reason === "no_deposit")).to.be.ok;
    expect(proxy.calls.filter(({ params }) => params[0] === "latest").length).to.be.at.most(10);
  });
});

describe("several URLs", () => {
  it("a dead first one is passed over, and so is one that dies later", async () => {
    const [dead, dying] = [await startProxy(chain.url), await startProxy(chain.url)];
    dead.stop();
    const oracle = await embed(chain, { rpcUrls: [dead.url, dying.url, chain.url] });
    afterTest(oracle.stop);
    await assertIndexIsWhole(chain, oracle);
    dying.stop();
    await playRandomGame(chain, random);
    await assertIndexIsWhole(chain, oracle);
  });

  it("one for another chain is refused at the start, by its place in the list", async () => {
    const other = await startProxy(chain.url);
    afterTest(other.stop);
    other.faults = [on("eth_chainId", () => ({ result: "0x1" }))];
    const { code, stderr } = await cli(["serve"], {
      env: { ...serveSettings(chain), ISLAND_RPC_URL: `${chain.url},${other.url}` },
    });
    expect([code, stderr]).to.deep.equal([1, "error: RPC URL 2 serves chain 1, but local is chain 31337.\n"]);
  });

  it("one that was down at the start is never used if it turns out to be another chain's", async () => {
    const [first, other] = [await startProxy(chain.url), await startProxy(chain.url)];
    other.faults = [faults.hangUp];
    const oracle = await embed(chain, { rpcUrls: [first.url, other.url] });
    afterTest(() => oracle.stop().then(first.stop).then(other.stop));
    other.faults = [on("eth_chainId", () => ({ result: "0x1" }))];
    first.faults = [faults.hangUp];
    await until(() => other.calls.length > 3);
    expect(other.calls).to.deep.equal(other.callsTo("eth_chainId"));
  });
});

describe("a provider that cannot pin a call to a block's hash", () => {
  const WAYS = {
    "refuses it": [/refuses/, faults.refusesBlockHash(rpcError(-32602, "invalid argument 1: cannot unmarshal object"))],
    "answers with an error page": [/refuses/, faults.refusesBlockHash(faults.htmlPage(400)())],
    "ignores it": [/ignores/, faults.ignoresBlockHash],
  };
  for (const [way, [words, fault]] of Object.entries(WAYS)) {
    it(`and ${way} is named at the start and by doctor, while the next one serves`, async () => {
      const proxy = await startProxy(chain.url);
      proxy.faults = [fault];
      const rpcUrls = [proxy.url, chain.url];
      const oracle = await embed(chain, { rpcUrls });
      afterTest(() => oracle.stop().then(proxy.stop));
      const doctor = cli(["doctor", "--json"], { env: { ...serveSettings(chain), ISLAND_RPC_URL: rpcUrls.join() } });

      await assertIndexIsWhole(chain, oracle);
      const line = await until(() => oracle.log.find((line) => line.includes("EIP-1898")));
      expect(JSON.parse(line).msg).to.match(new RegExp(`^RPC URL 1 ${words.source}`));
      const failed = JSON.parse((await doctor).stdout).checks.filter(({ status }) => status === "failed");
      expect(failed.map(({ name }) => name)).to.deep.equal(["logs (RPC URL 1)"]);
      expect(failed[0].details[0]).to.match(words);
      expect(oracle.log.filter((line) => line.includes("EIP-1898")).length).to.equal(1);
    });
  }
});

describe("a sync", () => {
  it("a first sync logs its progress, and after a kill reads only what is left", async () => {
    const proxy = await startProxy(chain.url);
    let served = 0;
    proxy.faults = [
      faults.rangeCap(5, "quicknode"),
      on("eth_getLogs", (call, next) => (++served > 4 ? faults.neverAnswer() : next(call))),
    ];
    let oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url, ISLAND_OPERATOR_KEY: "" }, { ready: false });
    afterTest(() => oracle.stop().then(proxy.stop));
    await until(() => served > 4);
    await oracle.running.printed(/"done":\d+,"total":\d+,"msg":"syncing/);
    const reached = Number(proxy.callsTo("eth_getLogs").at(-1).params[0].toBlock);
    // A page is asked for before the one ahead of it is stored, and a kill between the two would lose that one.
    const store = await openStore(oracle.env.ISLAND_DATABASE, { chainId: chain.chainId, escrow: chain.address });
    await until(async () => (await store.read(readCursor)).walk?.next.block === reached).finally(store.close);
    await oracle.kill();

    proxy.faults = [];
    proxy.calls = [];
    oracle = await serve(chain, oracle.env);
    expect(Math.max(...proxy.callsTo("eth_getLogs").map(({ params }) => Number(params[0].toBlock)))).to.equal(reached);
    await assertIndexIsWhole(chain, oracle);
  });

  it("a sync that is stopped while it projects a long history is taken up again", async () => {
    const long = await startChain();
    afterTest(long.stop);
    await long.rpc("evm_setAutomine", false);
    const open = long.escrow.interface.getFunction("open");
    for (let gameId = 1; gameId <= CALLS_PER_PAGE; gameId++) {
      const data = long.escrow.interface.encodeFunctionData(open, [gameId, USDC, referee.address]);
      await long.rpc("eth_sendTransaction", { from: operator.address, to: long.address, data, gas: "0x30000" });
      if (gameId % 100 === 0) await long.rpc("evm_mine");
    }
    const context = await newSyncContext(long, join(tempFolder(), "oracle.sqlite"));
    const { store } = context;

    async function write(queries) {
      if ((await store.read(readCursor)).tip.serial > 0) throw new Error("killed");
      return store.write(queries);
    }
    await expect(sync({ ...context, store: { ...store, write } })).to.be.rejectedWith(/killed/);
    const { whole, tip } = await sync(context);
    expect([whole, tip.serial]).to.deep.equal([true, CALLS_PER_PAGE + 1]);
  });
});
