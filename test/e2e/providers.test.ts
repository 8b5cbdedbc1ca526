// The oracle never says "no deposit" when it only doesn't know yet, whatever its provider does.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { pino } from "pino";
import { sync } from "../../oracle/indexer/sync.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { CALLS_PER_PAGE, LogWindow } from "../../oracle/rpc/log-window.ts";
import { readCursor } from "../../oracle/store/cursor.ts";
import { openStore } from "../../oracle/store/store.ts";
import { operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import * as faults from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { assertIndexIsWhole, playRandomGame } from "../support/history.ts";
import { toJson } from "../support/messages.ts";
import { assertProblem, newGameId, serve, serveSettings } from "../support/oracle.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";
import { sleep, until } from "../support/wait.ts";

const SEED = process.env.SEED ?? "1";
const { atFirst, sometimes } = faults;

const chain = await startChain();
after(chain.stop);
const random = faults.seeded(SEED);
for (let i = 0; i < 4; i++) await playRandomGame(chain, random);

async function behind(t, provider, target = chain, options = {}) {
  const proxy = await startProxy(target.url);
  proxy.faults = provider;
  const oracle = await embed(target, { rpcUrls: [proxy.url], ...options });
  t.after(() => oracle.stop().then(proxy.stop));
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
    it(name, async (t) => {
      const snapshot = await chain.rpc("evm_snapshot");
      const random = faults.seeded(`${SEED} ${name}`);
      const { oracle } = await behind(t, provider(random));
      t.after(() => chain.rpc("evm_revert", snapshot));
      // A head that lags, and is not behind the index, cannot be told from the real one. It gives a true "no" of its own block.
      const headMayLag = name === "nodes that lag" || name === "all of these";
      const replies = [];
      let highest = 0;

      await playRandomGame(chain, random, (wallet, gameId, block) =>
        until(async () => {
          const { status, body } = await oracle.get(`/v1/deposits/${wallet.address}?gameId=${gameId}`);
          replies.push(body);
          if (status === 503) return false;
          assert.ok(body.ok || (headMayLag && Number(body.asOfBlock) < block), `a false no: ${toJson(body)}`);
          assert.ok(Number(body.asOfBlock) >= highest, "the index went backwards");
          highest = Number(body.asOfBlock);
          return body.ok;
        }),
      );
      await assertIndexIsWhole(chain, oracle);
      assert.ok(!oracle.log.join().includes("reorg"), "lag was taken for a reorg");
      assert.ok(!(oracle.log.join() + toJson(replies)).includes(PROVIDER_KEY));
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
    it(`in ${provider} wording costs at most ${wasted} refused calls, and then at most one for each block with activity`, async (t) => {
      const { proxy, oracle } = await behind(t, [faults.rangeCap(10, provider)]);
      await oracle.ready();
      const blocks = new Set(
        (await chain.escrow.queryFilter(chain.escrow.filters.Activity())).map(({ blockNumber }) => blockNumber),
      );
      const spans = proxy.callsTo("eth_getLogs").map(faults.spanOf);
      const served = spans.filter((span) => span <= 10);

      assert.ok(spans.length - served.length <= wasted, String(spans));
      assert.ok(
        served.length <= Math.min(blocks.size, Math.ceil((await chain.provider.getBlockNumber()) / 10)),
        String(spans),
      );
      assert.equal(Math.max(...served), 10);
    });
  }
});

describe("a verdict", () => {
  it("is 503 and never a no while the provider hides a deposit, or is behind the index", async (t) => {
    const { proxy, oracle } = await behind(t, []);
    const lagging = await behind(t, []);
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
    assert.ok(!(toJson(hidden.body) + oracle.log.join()).includes(PROVIDER_KEY));

    proxy.faults = [];
    assert.equal((await oracle.get(path)).body.ok, true);
  });

  it("of no shares its read of the head with a flood of others", async (t) => {
    const { proxy, oracle } = await behind(t, []);
    await oracle.ready();
    proxy.faults = [on("eth_getBlockByNumber", (call, next) => sleep(300).then(() => next(call)))];
    proxy.calls = [];
    const verdicts = await Promise.all(Array.from({ length: 200 }, () => oracle.verdict(stranger)));
    assert.ok(verdicts.every(({ reason }) => reason === "no_deposit"));
    assert.ok(proxy.calls.filter(({ params }) => params[0] === "latest").length <= 10);
  });
});

describe("several URLs", () => {
  it("a dead first one is passed over, and so is one that dies later", async (t) => {
    const [dead, dying] = [await startProxy(chain.url), await startProxy(chain.url)];
    dead.stop();
    const oracle = await embed(chain, { rpcUrls: [dead.url, dying.url, chain.url] });
    t.after(oracle.stop);
    await assertIndexIsWhole(chain, oracle);
    dying.stop();
    await playRandomGame(chain, random);
    await assertIndexIsWhole(chain, oracle);
  });

  it("one for another chain is refused at the start, by its place in the list", async (t) => {
    const other = await startProxy(chain.url);
    t.after(other.stop);
    other.faults = [on("eth_chainId", () => ({ result: "0x1" }))];
    const { code, stderr } = await cli(["serve"], {
      env: { ...serveSettings(chain), ISLAND_RPC_URL: `${chain.url},${other.url}` },
    });
    assert.deepEqual([code, stderr], [1, "error: RPC URL 2 serves chain 1, but local is chain 31337.\n"]);
  });

  it("one that was down at the start is never used if it turns out to be another chain's", async (t) => {
    const [first, other] = [await startProxy(chain.url), await startProxy(chain.url)];
    other.faults = [faults.hangUp];
    const oracle = await embed(chain, { rpcUrls: [first.url, other.url] });
    t.after(() => oracle.stop().then(first.stop).then(other.stop));
    other.faults = [on("eth_chainId", () => ({ result: "0x1" }))];
    first.faults = [faults.hangUp];
    await until(() => other.calls.length > 3);
    assert.deepEqual(other.calls, other.callsTo("eth_chainId"));
  });
});

describe("a provider that cannot pin a call to a block's hash", () => {
  const WAYS = {
    "refuses it": [/refuses/, faults.refusesBlockHash(rpcError(-32602, "invalid argument 1: cannot unmarshal object"))],
    "answers with an error page": [/refuses/, faults.refusesBlockHash(faults.htmlPage(400)())],
    "ignores it": [/ignores/, faults.ignoresBlockHash],
  };
  for (const [way, [words, fault]] of Object.entries(WAYS)) {
    it(`and ${way} is named at the start and by doctor, while the next one serves`, async (t) => {
      const proxy = await startProxy(chain.url);
      proxy.faults = [fault];
      const rpcUrls = [proxy.url, chain.url];
      const oracle = await embed(chain, { rpcUrls });
      t.after(() => oracle.stop().then(proxy.stop));
      const doctor = cli(["doctor", "--json"], { env: { ...serveSettings(chain), ISLAND_RPC_URL: rpcUrls.join() } });

      await assertIndexIsWhole(chain, oracle);
      const line = await until(() => oracle.log.find((line) => line.includes("EIP-1898")));
      assert.match(JSON.parse(line).msg, new RegExp(`^RPC URL 1 ${words.source}`));
      const failed = JSON.parse((await doctor).stdout).checks.filter(({ status }) => status === "failed");
      assert.deepEqual(
        failed.map(({ name }) => name),
        ["logs (RPC URL 1)"],
      );
      assert.match(failed[0].details[0], words);
      assert.equal(oracle.log.filter((line) => line.includes("EIP-1898")).length, 1);
    });
  }
});

it("a first sync logs its progress, and after a kill reads only what is left", async (t) => {
  const proxy = await startProxy(chain.url);
  let served = 0;
  proxy.faults = [
    faults.rangeCap(5, "quicknode"),
    on("eth_getLogs", (call, next) => (++served > 4 ? faults.neverAnswer() : next(call))),
  ];
  let oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url, ISLAND_OPERATOR_KEY: "" }, { ready: false });
  t.after(() => oracle.stop().then(proxy.stop));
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
  assert.equal(Math.max(...proxy.callsTo("eth_getLogs").map(({ params }) => Number(params[0].toBlock))), reached);
  await assertIndexIsWhole(chain, oracle);
});

it("a sync that is stopped while it projects a long history is taken up again", async (t) => {
  const long = await startChain();
  t.after(long.stop);
  await long.rpc("evm_setAutomine", false);
  for (let gameId = 1; gameId <= CALLS_PER_PAGE; gameId++) {
    await long.submit(operator, long.escrow, "open", gameId, USDC, referee.address);
    if (gameId % 10 === 0) await long.rpc("evm_mine");
  }
  const store = await openStore(join(tempFolder(), "oracle.sqlite"), { chainId: long.chainId, escrow: long.address });
  t.after(store.close);
  const context = {
    chain: await connect({ rpcUrls: [long.url] }),
    escrow: long.address,
    store,
    window: new LogWindow(),
    log: pino({ level: "silent" }),
    signal: new AbortController().signal,
  };

  async function write(queries) {
    if ((await store.read(readCursor)).tip.serial > 0) throw new Error("killed");
    return store.write(queries);
  }
  await assert.rejects(sync({ ...context, store: { ...store, write } }), /killed/);
  const { whole, tip } = await sync(context);
  assert.deepEqual([whole, tip.serial], [true, CALLS_PER_PAGE + 1]);
});
