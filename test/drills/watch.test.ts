import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import Database from "better-sqlite3";
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { NETWORKS } from "../../oracle/rpc/networks.ts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { rateLimit } from "../support/faults.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { newGameId } from "../support/oracle.ts";
import { on, PROVIDER_KEY, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

// Each chain adds an exit listener.
process.setMaxListeners(0);
const chains = [];
after(() => Promise.all(chains.map((chain) => chain.stop())));

async function newChain(options) {
  const chain = await startChain(options);
  chains.push(chain);
  return chain;
}

/** An oracle with the operator's key and a webhook, behind a proxy, once its watch has made a whole round. */
async function watched(chain, options = {}) {
  const posted = [];
  const receiver = createServer(async (request, response) => response.end(void posted.push(await json(request))));
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const proxy = await startProxy(chain.url);
  const running = await embed(chain, {
    rpcUrls: [proxy.url],
    operator: privateKeyToAccount(operator.privateKey),
    webhook: { url: `http://127.0.0.1:${receiver.address().port}` },
    ...options,
  });
  let stopped;
  const oracle = {
    ...running,
    proxy,
    stop: () => (stopped ??= running.stop().then(() => [proxy.stop(), receiver.close()])),
    scrape: async () => (await fetch(`${running.url}/metrics`)).text(),
    async metric(series) {
      const line = (await oracle.scrape()).split("\n").find((line) => line.startsWith(`${series} `));
      return line && Number(line.slice(series.length));
    },
    shows: (series, value) => until(async () => (await oracle.metric(series)) === value, `${series} ${value}`),
    logged: () => running.log.map((line) => JSON.parse(line)).filter(({ alert }) => alert),
    /** Waits for an alert both in the log and at the webhook. */
    alerted: (code, text) =>
      until(
        () =>
          oracle.logged().some(({ alert, msg }) => alert === code && text.test(msg)) &&
          posted.some(({ type, data }) => type === `alert.${code}` && text.test(data.text)),
        () => `${code} ${text} in ${JSON.stringify(oracle.logged())}`,
      ),
    posted: () => posted.filter(({ type }) => type.startsWith("alert.")),
    /** Waits until each reading has been taken anew. */
    async fullTurn() {
      const before = proxy.callsTo("eth_getBalance").length;
      await until(() => proxy.callsTo("eth_getBalance").length >= before + 2);
    },
  };
  afterTest(oracle.stop);
  await until(async () => (await oracle.metric("island_escrow_owed_usdc")) !== undefined);
  if (oracle.settings.operator) await until(() => proxy.callsTo("eth_getTransactionCount").length);
  return oracle;
}

const foundIn = (source) => `island_foreign_transaction_timestamp_seconds{found_in="${source}"}`;
const spendNonce = async (chain, fields) =>
  chain.receiptOf(await chain.rpc("eth_sendTransaction", { from: operator.address, to: stranger.address, ...fields }));

describe("the watch", () => {
  onEachDatabase(({ newDatabase }) => {
    it("is silent through honest play, and then finds a surplus, a shortfall and a foreign call", async () => {
      const chain = await newChain();
      const oracle = await watched(chain, { database: await newDatabase() });
      const { gameId, settlement } = await oracle.proposedGame();
      await chain.send(chain.admin, chain.usdc, "blacklist", players[0].address);
      await oracle.accept(approver, "Settlement", settlement);
      await oracle.reach(gameId, "settled");
      const open = await oracle.openGame(players.slice(1, 4));
      await chain.send(players[3], chain.escrow, "refund", open.gameId);
      await chain.send(players[1], chain.usdc, "transfer", chain.address, USDC / 2n);
      await oracle.shows("island_escrow_surplus_usdc", 0.5);
      expect(await oracle.metric("island_escrow_owed_usdc")).to.equal(4.7);
      await oracle.fullTurn();
      await oracle.alerted("surplus", /holds 0\.50 USDC more than it owes/);
      expect([oracle.logged().length, await oracle.metric("island_watch_failures_total")]).to.deep.equal([1, 0]);

      await chain.giveEth(chain);
      await chain.send(chain, chain.usdc, "transfer", stranger.address, USDC / 2n + 1n);
      const hash = await chain.send(operator, chain.escrow, "cancel", (await oracle.openGame([])).gameId);
      await oracle.alerted("shortfall", /holds 4.699999 USDC at block \d+, but owes 4.70 USDC/);
      expect(await oracle.metric("island_escrow_surplus_usdc")).to.equal(-0.000001);
      await oracle.alerted("foreign_transaction", new RegExp(`cancelled game \\d+, in ${hash}\\.`));
      expect(await oracle.metric(foundIn("escrow"))).to.be.above(0);
    });
  });

  it("makes one RPC call a round, which on Base is two a minute at most", async () => {
    const oracle = await watched(await newChain());
    await oracle.fullTurn();
    const [startedAt, before] = [Date.now(), oracle.proxy.calls.length];
    await oracle.fullTurn();
    const balanceOf = "0x70a08231";
    const own = oracle.proxy.calls
      .slice(before)
      .filter(({ method, params }) =>
        method === "eth_call" ? params[0].data.startsWith(balanceOf) : method !== "eth_getBlockByNumber",
      );
    const minutesOnBase = (((Date.now() - startedAt) / NETWORKS.local.pollMs) * NETWORKS.base.pollMs) / 60_000;
    expect(own.length >= 3 && own.length <= 2 * minutesOnBase + 1, `${own.length} in ${minutesOnBase}`).to.be.ok;
  });

  it("sends an alert that began while the database could not store it", async () => {
    const chain = await newChain();
    const oracle = await watched(chain);
    const database = new Database(oracle.settings.database);
    afterTest(() => database.close());
    database.exec("create trigger refuse before insert on deliveries begin select raise(abort, 'disk full'); end");
    await chain.giveEth(operator, 1n);
    await until(() => oracle.log.join().includes("an alert was not stored"));
    database.exec("drop trigger refuse");
    await oracle.alerted("low_gas", /has 0\.0+1 ETH/);
    await oracle.fullTurn();
    expect([oracle.logged().length, oracle.posted().length]).to.deep.equal([1, 1]);
  });

  it("takes no lag of the index for a shortfall", async () => {
    const chain = await newChain();
    const oracle = await watched(chain);
    const { gameId } = await oracle.openGame();
    await oracle.shows("island_escrow_owed_usdc", 3);
    // The head stands still for the index, while the state at "latest" moves on.
    const head = await chain.rpc("eth_getBlockByNumber", "latest", false);
    oracle.proxy.faults = [
      on("eth_getBlockByNumber", (call, next) => (call.params[0] === "latest" ? { result: head } : next(call))),
    ];
    await chain.send(players[0], chain.escrow, "refund", gameId);
    await oracle.fullTurn();
    expect([oracle.logged(), await oracle.metric("island_escrow_balance_usdc")]).to.deep.equal([[], 3]);
  });

  it("finds low gas, a spent nonce, a stuck transaction, a lost nonce, a deadline and a rotation", async () => {
    const chain = await newChain();
    const oracle = await watched(chain, { lowGas: 10n ** 18n });
    await chain.giveEth(operator, 5n * 10n ** 17n);
    await spendNonce(chain);
    await oracle.alerted("low_gas", /has 0\.\d+ ETH for gas, less than 1\./);
    expect(await oracle.metric("island_operator_balance_eth")).to.be.below(
      await oracle.metric("island_operator_low_gas_eth"),
    );
    await oracle.alerted("foreign_transaction", new RegExp(`nonce 0 from the operator ${operator.address}\\.`));
    expect([(await oracle.metric(foundIn("nonce"))) > 0, await oracle.metric(foundIn("escrow"))]).to.deep.equal([
      true,
      0,
    ]);

    const gameId = newGameId();
    await chain.rpc("evm_setAutomine", false);
    await oracle.accept(referee, "Open", { gameId, buyIn: USDC });
    await until(async () => (await chain.pending()).length);
    new Database(oracle.settings.database).exec(`update transactions set "createdAt" = "createdAt" - 180000`).close();
    await oracle.alerted("stuck_transaction", /The open with nonce 1 has waited 3 minutes/);
    expect(await oracle.metric("island_transaction_wait_seconds")).to.be.at.least(180);

    const fee = "0x174876e800";
    const outbid = { from: operator.address, to: stranger.address, maxFeePerGas: fee, maxPriorityFeePerGas: fee };
    await chain.rpc("eth_sendTransaction", { ...outbid, nonce: "0x1", gas: "0x5208" });
    await chain.rpc("evm_mine");
    await chain.rpc("evm_setAutomine", true);
    await oracle.reach(gameId, "open");
    await oracle.alerted("foreign_transaction", /nonce 1 from/);
    await oracle.shows("island_transaction_wait_seconds", 0);

    await chain.skip(29 * 86_400 + 60);
    await oracle.alerted("deadline_near", new RegExp(`Game ${gameId} expires`));
    expect(await oracle.metric('island_game_alerts{code="deadline_near"}')).to.equal(1);

    const keys = { operator: stranger.address, approver: approver.address, nonce: 0, deadline: 2n ** 40n };
    const signatures = await Promise.all([operator, approver].map((key) => sign(key, chain.domain, "Rotation", keys)));
    await chain.send(chain.admin, chain.escrow, "rotate", keys.operator, keys.approver, keys.deadline, ...signatures);
    await oracle.alerted("foreign_transaction", /rotated the keys/);
    expect(await oracle.metric("island_operator_balance_eth")).to.equal(undefined);
    expect(oracle.posted().filter(({ type }) => type === "alert.deadline_near").length).to.equal(1);
  });

  it("sums up what an old backup lacks, and says nothing of history to a new database or a read-only index", async () => {
    const chain = await newChain();
    const first = await watched(chain);
    await first.openGame([]);
    await first.stop();
    const backup = join(tempFolder(), "backup.sqlite");
    copyFileSync(first.settings.database, backup);
    const index = await watched(chain, { operator: undefined });
    const second = await watched(chain, { database: first.settings.database });
    for (let i = 0; i < 4; i++) await second.openGame([]);
    await second.stop();

    const [restored, fresh] = await Promise.all([watched(chain, { database: backup }), watched(chain)]);
    await Promise.all([restored.fullTurn(), fresh.fullTurn()]);
    await restored.alerted("foreign_transaction", /opened game \d+, in 0x\w+, nor 3 before it/);
    await restored.alerted("foreign_transaction", /nonce 4 .*, nor 3 before it/);
    expect([restored, second, fresh, index].map((oracle) => oracle.logged().length)).to.deep.equal([2, 0, 0, 0]);
  });

  it("on Base, finds an old head, and serves every metric that the rules name without an RPC call", async () => {
    const anHourAgo = String(Math.floor(Date.now() / 1000) - 3_600);
    const chain = await newChain({ network: "base", anvilArgs: ["--timestamp", anHourAgo] });
    const oracle = await watched(chain);
    await oracle.alerted("index_lag", /is (59|6\d) minutes behind/);
    expect(await oracle.metric("island_index_lag_seconds")).to.be.above(3_500);

    const rules = readFileSync(join(ROOT, "docs/alerts.yml"), "utf8");
    const named = rules.match(/island_\w+(\{.*?\})?/g);
    expect(named.length).to.be.at.least(10);
    oracle.proxy.calls = [];
    for (const series of named) {
      const served = (await oracle.scrape()).split("\n").some((line) => line.split(/ |(?=\{found_in)/)[0] === series);
      expect(served, series).to.be.ok;
    }
    // At most one pass of the index can have fallen among the scrapes.
    expect(oracle.proxy.calls.length).to.be.at.most(5);
  });

  it("counts a failed reading, and puts neither a provider's key nor a client's words in a metric", async () => {
    const oracle = await watched(await newChain());
    oracle.proxy.faults = [on("eth_getBalance", rateLimit(429))];
    for (const path of ["/v1/games/4711", "/v1/games/4712", "/made-up?by=client"]) await oracle.get(path);
    await until(async () => (await oracle.metric("island_watch_failures_total")) > 0);
    const metrics = await oracle.scrape();
    expect(metrics).to.match(/_count\{route="\/v1\/games\/:id",status="404"\} 2\n/);
    expect(metrics).to.match(/_count\{route="none",status="404"\} 1\n/);
    expect(oracle.log.join()).to.match(/the watch missed a reading/);
    expect(metrics + oracle.log.join()).to.not.match(new RegExp(`${PROVIDER_KEY}|made-up`));
  });
});
