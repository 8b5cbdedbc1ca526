// The restore drill of docs/operating.md, and the gas in the report after it.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { toCsv } from "../../oracle/reports/csv.ts";
import { readPages } from "../../oracle/reports/pages.ts";
import { buildReport } from "../../oracle/reports/report.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { readCursor } from "../../oracle/store/cursor.ts";
import { openStore } from "../../oracle/store/store.ts";
import { approver, keyOf, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { seatsOf, sign } from "../support/messages.ts";
import { chainSettings } from "../support/oracle.ts";
import { POSTGRES_PROGRAMS } from "../support/postgres.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";
import { authorize, holds, newAgent } from "../support/relay.ts";
import { until } from "../support/wait.ts";

const successor = keyOf("next operator");
const MARCH = Date.UTC(2040, 2, 1) / 1000;
const APRIL = Date.UTC(2040, 3, 1) / 1000;

/** An ordinary node, which has state for its head alone. The oracle names that block by its hash. */
const pruned = (reply) =>
  on("eth_getTransactionCount", (call, next) => (/^0x\w{1,16}$/.test(call.params[1]) ? reply : next(call)));
const PRUNED = pruned(rpcError(-32000, "missing trie node"));

const sumOf = (gas) => gas.reduce((sum, { wei }) => sum + BigInt(wei), 0n);
const idle = (oracle) => until(async () => (await oracle.get("/v1/status")).body.pendingTransactions === "0");

async function withOracle(chain, database, key, use) {
  const oracle = await embed(chain, { database, operator: privateKeyToAccount(key.privateKey), relay: {} });
  try {
    await oracle.ready();
    await use(oracle);
    await idle(oracle);
  } finally {
    await oracle.stop();
  }
}

async function relay(chain, oracle, gameId) {
  const agent = await newAgent(chain);
  await oracle.post(`/v1/games/${gameId}/deposits`, await authorize(chain, agent, gameId));
  await oracle.reach(gameId, holds(agent));
}

/** The player withdraws just ahead of the lock that would seat them. */
async function revertLock(chain, oracle, gameId, player, whileInFlight) {
  await idle(oracle);
  await chain.rpc("evm_setAutomine", false);
  await oracle.accept(referee, "Roster", { gameId, revision: 1, seats: seatsOf([player, players[5]]) });
  await until(async () => (await chain.pending()).length);
  await whileInFlight?.();
  const data = chain.escrow.interface.encodeFunctionData("refund", [gameId]);
  const first = { gas: "0x40000", maxFeePerGas: "0x174876e800", maxPriorityFeePerGas: "0x174876e800" };
  await chain.rpc("eth_sendTransaction", { from: player.address, to: chain.address, data, ...first });
  await chain.rpc("evm_mine");
  await chain.rpc("evm_setAutomine", true);
  await oracle.reach(gameId, ({ problem }) => problem);
}

async function rotate(chain) {
  const rotation = { operator: successor.address, approver: approver.address, nonce: 0n, deadline: 2n ** 40n };
  const signatures = await Promise.all(
    [operator, approver].map((key) => sign(key, chain.domain, "Rotation", rotation)),
  );
  const { deadline } = rotation;
  await chain.send(chain.admin, chain.escrow, "rotate", successor.address, approver.address, deadline, ...signatures);
}

async function transferEth(chain, from) {
  await chain.receiptOf(await chain.rpc("eth_sendTransaction", { from: from.address, to: stranger.address }));
}

/** `report --json` through a provider with `faults`, and how often that was asked for each method. */
async function reportOf(chain, database, faults = [], args = []) {
  const proxy = await startProxy(chain.url);
  proxy.faults = faults;
  const env = { ...chainSettings(chain), ISLAND_RPC_URL: proxy.url, ISLAND_DATABASE: database };
  const { code, stdout, stderr } = await cli(["report", "--json", ...args], { env }).finally(proxy.stop);
  expect(code, stderr).to.equal(0);
  const wholeBlocks = proxy.callsTo("eth_getBlockByNumber").filter(({ params }) => params[1]).length;
  return { ...JSON.parse(stdout), stderr, wholeBlocks, count: (method) => proxy.callsTo(method).length };
}

onEachDatabase(({ newDatabase, postgres }) => {
  describe("the report after a restore", () => {
    let chain, original, healthy, spent;
    const backups = {};
    const balances = async () =>
      (await chain.provider.getBalance(operator.address)) + (await chain.provider.getBalance(successor.address));

    async function backUp(name) {
      backups[name] = join(tempFolder(), "backup");
      const PATH = [POSTGRES_PROGRAMS, process.env.PATH].join(delimiter);
      const { code, stderr } = await cli(["backup", backups[name]], { env: { ISLAND_DATABASE: original, PATH } });
      expect(code, stderr).to.equal(0);
    }

    /** Steps 2 and 3 of the drill. */
    async function restore(backup) {
      const database = await newDatabase();
      if (backup && postgres) execFileSync(join(POSTGRES_PROGRAMS, "pg_restore"), ["--dbname", database, backup]);
      else if (backup) copyFileSync(backup, database);
      await withOracle(chain, database, successor, async (oracle) => {
        for (const gameId of [2n, 3n]) {
          const { status } = await oracle.send(referee, "Open", { gameId, buyIn: USDC });
          expect([200, 202]).to.include(status);
        }
      });
      return database;
    }

    // Each key relays deposits among players' own, and its last call reverts. The second key's term is in March.
    before(async () => {
      chain = await startChain({ anvilArgs: ["--timestamp", String(MARCH - 7_200)] });
      original = await newDatabase();
      await chain.giveEth(successor);
      const atFirst = await balances();
      await withOracle(chain, original, operator, async (oracle) => {
        await oracle.openGame([players[0]], { gameId: 1n });
        await relay(chain, oracle, 1n);
        await backUp("old");
        await oracle.accept(referee, "Cancel", { gameId: 1n, reason: "too few players" });
        await oracle.reach(1n, ({ payouts }) => payouts.length === 2);
        await oracle.openGame([players[1], players[5]], { gameId: 2n });
        await relay(chain, oracle, 2n);
        await relay(chain, oracle, 2n);
        await revertLock(chain, oracle, 2n, players[1], () => backUp("inFlight"));
      });
      await rotate(chain);
      await chain.rpc("evm_mine", MARCH);
      await withOracle(chain, original, successor, async (oracle) => {
        await relay(chain, oracle, 2n);
        await oracle.openGame([players[2], players[5]], { gameId: 3n });
        await relay(chain, oracle, 3n);
        await revertLock(chain, oracle, 3n, players[2]);
      });
      await chain.rpc("anvil_mine", 40);
      spent = atFirst - (await balances());
      healthy = await reportOf(chain, original);
    });
    after(() => chain.stop());

    function assertComplete(report) {
      expect(report.missingGas).to.deep.equal([]);
      expect(BigInt(report.totals.gasWei)).to.equal(spent);
      expect(report.gas).to.deep.equal(healthy.gas);
      expect(report.gasByCall).to.deep.equal(healthy.gasByCall);
    }

    it("needs no receipt and no search while the database is whole", () => {
      assertComplete(healthy);
      expect(
        healthy.gas.filter(({ reverted }) => reverted).map(({ wallet, gameId }) => [wallet, gameId]),
      ).to.deep.equal([
        [operator.address, "2"],
        [successor.address, "3"],
      ]);
      expect(new Set(healthy.gas.map(({ call }) => call))).to.deep.equal(
        new Set(["open", "relayed_deposit", "cancel", "refund", "lock"]),
      );
      const methods = ["eth_getTransactionCount", "eth_getTransactionReceipt", "eth_getTransactionByHash"];
      expect([...methods.map(healthy.count), healthy.wholeBlocks]).to.deep.equal([2, 0, 0, 0]);
    });

    it("is complete from an old backup, on an archive node and on one that prunes", async () => {
      const database = await restore(backups.old);
      const fromArchive = await reportOf(chain, database);
      assertComplete(fromArchive);
      expect(fromArchive.wholeBlocks).to.equal(2);
      assertComplete(await reportOf(chain, database, [PRUNED]));
    });

    it("is complete from a backup made while a call that would revert was in flight", async () => {
      const report = await reportOf(chain, await restore(backups.inFlight));
      assertComplete(report);
      expect(report.wholeBlocks).to.equal(1);
    });

    it("is complete from an empty database, and looks up little outside the period", async () => {
      const database = await restore();
      const all = await reportOf(chain, database, [PRUNED]);
      assertComplete(all);
      const march = await reportOf(chain, database, [], ["--from", "2040-03"]);
      expect(march.missingGas).to.deep.equal([]);
      expect(sumOf(march.gas)).to.equal(10n ** 20n - (await chain.provider.getBalance(successor.address)));
      expect(march.count("eth_getTransactionReceipt")).to.equal(march.gas.length);
      expect(march.count("eth_getTransactionByHash")).to.be.at.most(all.count("eth_getTransactionByHash") / 2);
    });

    it("is the same with a page for each block", async () => {
      const store = await openStore(await restore(backups.old), { chainId: chain.chainId, escrow: chain.address });
      afterTest(store.close);
      const source = {
        chain: await connect({ rpcUrls: [chain.url] }),
        store,
        escrow: chain.address,
        token: chain.token,
      };
      const csvOf = async (callsPerPage, start) =>
        (await Array.fromAsync(toCsv(await buildReport({ ...source, callsPerPage }, { start, end: null })))).join("");
      for (const start of [null, MARCH]) expect(await csvOf(1, start)).to.equal(await csvOf(1_000, start));
    });

    it("asks the node nothing inside a database transaction", async () => {
      const proxy = await startProxy(chain.url);
      afterTest(proxy.stop);
      const store = await openStore(await restore(), { chainId: chain.chainId, escrow: chain.address });
      afterTest(store.close);
      const inside = [];
      const read = (queries) =>
        store.read(async (db) => {
          const { length } = proxy.calls;
          return queries(db).finally(() => inside.push(...proxy.calls.slice(length)));
        });
      const source = { chain: await connect({ rpcUrls: [proxy.url] }), escrow: chain.address, token: chain.token };
      const { totals } = await buildReport({ ...source, store: { ...store, read } }, { start: null, end: null });
      expect([totals.gasWei, inside]).to.deep.equal([spent, []]);
    });
  });
});

describe("the report on a key that is also used by hand", () => {
  let chain, database, hidden;
  before(async () => {
    chain = await startChain({ anvilArgs: ["--timestamp", String(MARCH - 7_200)] });
    database = join(tempFolder(), "oracle.sqlite");
    await chain.giveEth(successor);
    for (const key of [operator, successor]) await transferEth(chain, key);
    await withOracle(chain, database, operator, (oracle) => oracle.openGame([], { gameId: 1n }));
    await rotate(chain);
    await withOracle(chain, database, successor, async (oracle) => {
      await chain.rpc("evm_mine", MARCH);
      await oracle.openGame([], { gameId: 2n });
      await transferEth(chain, successor);
      await chain.rpc("anvil_mine", 310);
      hidden = await chain.receiptOf(await chain.submit(successor, chain.escrow, "cancel", 9n));
      await chain.rpc("anvil_mine", 310);
      await oracle.openGame([], { gameId: 3n });
      await chain.rpc("evm_mine", APRIL);
      await oracle.openGame([], { gameId: 4n });
    });
  });
  after(() => chain.stop());

  it("finds a revert far from any event by bisection, and counts no transfer of ETH", async () => {
    const { gas, missingGas, wholeBlocks, count } = await reportOf(chain, database);
    expect(missingGas).to.deep.equal([]);
    expect(gas.map(({ gameId, reverted }) => `${gameId}${reverted ? " reverted" : ""}`)).to.deep.equal([
      "1",
      "2",
      "9 reverted",
      "3",
      "4",
    ]);
    expect(BigInt(gas[2].wei)).to.equal(BigInt(hidden.gasUsed) * BigInt(hidden.effectiveGasPrice));
    expect(wholeBlocks).to.equal(2);
    expect(count("eth_getTransactionCount")).to.be.below(30);
  });

  it("gives a line to the game that only a revert names, and none to a game of another month", async () => {
    const { games, gas } = await reportOf(chain, database, [], ["--from", "2040-03", "--to", "2040-03"]);
    expect(games.map(({ gameId, status, gasWei }) => [gameId, status, gasWei])).to.deep.equal([
      ["2", "expired", gas[0].wei],
      ["3", "expired", gas[2].wei],
      ["9", null, gas[1].wei],
    ]);
  });

  for (const [node, fault] of [
    ["refuses old state", PRUNED],
    ["answers 0 for old state", pruned({ result: "0x0" })],
  ]) {
    it(`says what it cannot find on a node that ${node}`, async () => {
      const { gas, missingGas, wholeBlocks, stderr } = await reportOf(chain, database, [fault], ["--from", "2040-03"]);
      expect(stderr).to.match(/gas may be incomplete: nonces 3 to 3/);
      const [{ reason, ...missing }, ...others] = missingGas;
      const blocks = { fromBlock: gas[0].blockNumber + 1, toBlock: gas[1].blockNumber };
      expect([missing, others]).to.deep.equal([
        { wallet: successor.address, firstNonce: 3, lastNonce: 3, ...blocks },
        [],
      ]);
      expect(reason).to.match(/archive node/);
      expect(wholeBlocks >= 600 && wholeBlocks < 610).to.be.ok;
    });
  }

  it("gives the rest of the books, and the provider's words, when the search fails", async () => {
    const noBlocks = on("eth_getBlockByNumber", (call, next) =>
      call.params[1] ? rpcError(4444, "pruned history unavailable") : next(call),
    );
    const { gas, missingGas } = await reportOf(chain, database, [noBlocks], ["--from", "2040-03"]);
    expect(gas.length).to.equal(3);
    expect([missingGas.at(-1).firstNonce, missingGas.at(-1).lastNonce]).to.deep.equal([2, 3]);
    expect(missingGas.at(-1).reason).to.match(/pruned history unavailable/);
  });

  it("searches nothing for a period that the gaps do not touch", async () => {
    const { gas, missingGas, wholeBlocks } = await reportOf(chain, database, [PRUNED], ["--from", "2040-04"]);
    expect([gas.length, missingGas, wholeBlocks]).to.deep.equal([1, [], 0]);
  });

  it("does not ask for the nonce where the notes outlast the period", async () => {
    const { count } = await reportOf(chain, database, [], ["--from", "2040-03-02", "--to", "2040-03"]);
    expect(count("eth_getTransactionCount")).to.equal(0);
  });
});

it("the report has each of the operator's transactions that share a block, and one page has them all", async () => {
  const chain = await startChain();
  afterTest(chain.stop);
  const database = join(tempFolder(), "oracle.sqlite");
  await withOracle(chain, database, operator, (oracle) => oracle.openGame([], { gameId: 1n }));
  await chain.rpc("evm_setAutomine", false);
  const open = (gameId) => chain.submit(operator, chain.escrow, "open", gameId, USDC, referee.address);
  for (const gameId of [2n, 2n, 3n, 4n, 4n]) await open(gameId);
  await chain.rpc("evm_mine");

  const { gas, totals, missingGas } = await reportOf(chain, database);
  const games = gas.map(({ gameId, reverted }) => `${gameId}${reverted ? " reverted" : ""}`);
  expect([games, missingGas]).to.deep.equal([["1", "2", "2 reverted", "3", "4", "4 reverted"], []]);
  expect(new Set(gas.map(({ call }) => call))).to.deep.equal(new Set(["open"]));
  expect(BigInt(totals.gasWei)).to.equal(10n ** 20n - (await chain.provider.getBalance(operator.address)));

  const store = await openStore(database, { chainId: chain.chainId, escrow: chain.address });
  afterTest(store.close);
  const pages = await Array.fromAsync(readPages(store, await store.read(readCursor), 1));
  expect(pages.map(({ events }) => events.length)).to.deep.equal([1, 1, 3]);
});
