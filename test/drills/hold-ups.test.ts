// What holds a transaction up harms nothing else, is seen, and is got over: providers, the signer and the database.
import { AsyncLocalStorage } from "node:async_hooks";
import { expect } from "chai";
import { ConnectionBuilder } from "kysely";
import { privateKeyToAccount } from "viem/accounts";
import { buildReport } from "../../oracle/reports/report.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { openStore } from "../../oracle/store/store.ts";
import { approver, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { newClock } from "../support/clock.ts";
import { embed } from "../support/embedded.ts";
import { atFirst, htmlPage, neverAnswer } from "../support/faults.ts";
import { afterTest } from "../support/lifetime.ts";
import { toJson } from "../support/messages.ts";
import { assertProblem, newGameId } from "../support/oracle.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";
import { authorize, holds, newAgent } from "../support/relay.ts";
import { spyOn } from "../support/spies.ts";
import { until } from "../support/wait.ts";

const account = privateKeyToAccount(operator.privateKey);

/** A game that awaits approval, at an oracle with two providers. `signer.sign` can be replaced. */
async function setUp(options) {
  const chain = await startChain();
  const proxies = [await startProxy(chain.url), await startProxy(chain.url)];
  const signer = { asked: 0, sign: account.signTransaction };
  const signTransaction = (transaction) => (signer.asked++, signer.sign(transaction));
  const rpcUrls = proxies.map(({ url }) => url);
  const oracle = await embed(chain, { rpcUrls, operator: { ...account, signTransaction }, relay: {}, ...options });
  afterTest(async () => {
    await oracle.stop();
    for (const proxy of proxies) proxy.stop();
    await chain.stop();
  });
  const { gameId, settlement } = await oracle.proposedGame(players.slice(0, 2));
  await until(async () => (await oracle.get("/v1/status")).body.pendingTransactions === "0");
  signer.asked = 0;
  return {
    chain,
    proxies,
    signer,
    oracle,
    gameId,
    approve: () => oracle.accept(approver, "Settlement", settlement),
    problemOf: async (id) => (await oracle.reach(id, (game) => game.problem)).problem,
    settled: async () => expect((await oracle.reach(gameId, "settled")).problem).to.equal(null),
    async metric(name) {
      const text = await (await fetch(`${oracle.url}/metrics`)).text();
      return Number(new RegExp(`^${name} (.*)`, "m").exec(text)[1]);
    },
  };
}

const refuse = (method, message) => on(method, () => rpcError(-32005, message));
const noBatches = refuse("eth_simulateV1", "the method does not exist");
const complaintsIn = ({ log }) => log.filter((line) => /cannot be made|held up/.test(line));

describe("a settlement", () => {
  it("goes through the second provider where the first refuses sends, with no problem shown", async () => {
    const { proxies, oracle, approve, settled } = await setUp();
    proxies[0].faults = [refuse("eth_sendRawTransaction", "method not allowed")];
    await approve();
    await settled();
    expect(complaintsIn(oracle)).to.deep.equal([]);
  });

  it("is not put off by one HTTP 500 on each method from each provider", async () => {
    const { proxies, oracle, approve, settled } = await setUp();
    const methods = [...new Set(proxies[0].calls.map(({ method }) => method))];
    expect(methods.includes("eth_estimateGas") && methods.includes("eth_sendRawTransaction")).to.be.ok;
    proxies[0].faults = methods.map((method) => atFirst(1, method, () => rpcError(-32603, "Internal error", 500)));
    proxies[1].faults = methods.map((method) => atFirst(1, method, htmlPage(500)));
    await approve();
    await settled();
    expect(complaintsIn(oracle)).to.deep.equal([]);
  });

  for (const method of ["eth_sendRawTransaction", "eth_estimateGas", "eth_getTransactionCount"]) {
    it(`that every provider refuses ${method} for has their words as its problem, as has a game behind it`, async () => {
      const { proxies, oracle, gameId, approve, problemOf, settled } = await setUp();
      proxies[0].faults = [refuse(method, `daily limit reached for ${PROVIDER_KEY}`), noBatches];
      proxies[1].faults = [refuse(method, "not on your plan"), noBatches];
      await approve();
      const behind = newGameId();
      await oracle.accept(referee, "Open", { gameId: behind, buyIn: USDC });

      for (const { code, detail } of [await problemOf(gameId), await problemOf(behind)]) {
        expect(code).to.equal("provider_failed");
        expect(detail).to.match(new RegExp(`RPC URL 1 failed on ${method}: daily limit reached for \\[hidden]`));
        expect(detail).to.match(new RegExp(`RPC URL 2 failed on ${method}: not on your plan`));
      }
      proxies[1].faults = [];
      await settled();
      expect((await oracle.reach(behind, "open")).problem).to.equal(null);
    });
  }

  it("needs neither a provider's tip nor its receipts", async () => {
    const { proxies, oracle, approve, settled } = await setUp();
    const lacking = ["eth_maxPriorityFeePerGas", "eth_getTransactionReceipt"].map((method) => refuse(method, "no"));
    for (const proxy of proxies) proxy.faults = lacking;
    await approve();
    await settled();
    await until(async () => (await oracle.get("/v1/status")).body.pendingTransactions === "0");
  });

  it("waits for a slow signer while verdicts and messages go on", async () => {
    const { signer, oracle, approve, settled } = await setUp();
    const { gameId } = await oracle.openGame([players[2]]);
    const { promise: released, resolve: release } = Promise.withResolvers();
    Object.assign(signer, {
      asked: 0,
      sign: (transaction) => released.then(() => account.signTransaction(transaction)),
    });
    await approve();
    await until(() => signer.asked === 1);

    expect((await oracle.verdict(players[2])).ok).to.equal(true);
    expect((await oracle.verdict(stranger)).reason).to.equal("no_deposit");
    await oracle.accept(referee, "Cancel", { gameId, reason: "" });
    expect([signer.asked, complaintsIn(oracle)]).to.deep.equal([1, []]);
    release();
    await settled();
  });

  const BROKEN_SIGNERS = {
    throws: [
      /at \[hidden] for \[hidden]/,
      () => Promise.reject(new Error(`at https://kms.example/a for ${operator.privateKey}`)),
    ],
    "never answers": [/no answer in 10 s/, neverAnswer],
    "has another key": [/It signed as 0x/, privateKeyToAccount(stranger.privateKey).signTransaction],
  };
  for (const [name, [reason, sign]] of Object.entries(BROKEN_SIGNERS)) {
    it(`whose signer ${name} shows that in its problem, the metrics and /readyz, until it recovers`, async () => {
      const clock = newClock();
      const { signer, oracle, gameId, approve, problemOf, settled, metric } = await setUp({ clock });
      signer.sign = sign;
      await approve();
      await until(() => signer.asked > 0);
      if (sign === neverAnswer) clock.jump(10_000);

      const problem = await problemOf(gameId);
      const ready = assertProblem(await oracle.get("/readyz"), 503, "signer_unavailable");
      expect([problem.code, await metric("island_signer_up")]).to.deep.equal(["signer_failed", 0]);
      await until(() => reason.test(oracle.log.join()));
      await until(() => oracle.log.join().includes('"alert":"signer_failing"'));
      expect(toJson([problem, ready])).to.not.match(reason);

      signer.sign = account.signTransaction;
      await until(() => clock.pass(500).then(async () => (await metric("island_signer_up")) === 1));
      await settled();
      expect((await oracle.get("/readyz")).status).to.equal(200);
      expect(await metric("island_signer_failures_total")).to.equal(signer.asked - 1);
    });
  }
});

describe("an oracle", () => {
  it("calls that no provider will simulate do not take all the turns", async () => {
    const { proxies, oracle } = await setUp();
    const [first, second, third] = [newGameId(), newGameId(), newGameId()];
    const isBlocked = ({ params: [{ data }] }) => BigInt(`0x${data.slice(10, 74)}`) !== third;
    for (const proxy of proxies)
      proxy.faults = [
        noBatches,
        on("eth_estimateGas", (call, next) => (isBlocked(call) ? rpcError(-32000, "no") : next(call))),
      ];
    for (const gameId of [first, second, third]) await oracle.accept(referee, "Open", { gameId, buyIn: USDC });
    await oracle.reach(third, "open");
  });

  it("what was signed for a call that is no longer wanted is never sent", async () => {
    const { chain, signer, oracle } = await setUp();
    const { gameId, seats } = await oracle.openGame();
    signer.sign = async (transaction) => {
      signer.sign = account.signTransaction;
      await oracle.accept(referee, "Cancel", { gameId, reason: "" });
      return account.signTransaction(transaction);
    };
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await oracle.reach(gameId, "cancelled");
    expect([...(await chain.escrow.queryFilter(chain.escrow.filters.Locked(gameId)))]).to.deep.equal([]);
  });

  it("a relayed deposit outlives a failing signer and a provider that will not simulate it", async () => {
    const { chain, proxies, signer, oracle } = await setUp();
    const { gameId } = await oracle.openGame([]);
    const agent = await newAgent(chain);
    signer.sign = () => {
      signer.sign = account.signTransaction;
      for (const proxy of proxies)
        proxy.faults = [atFirst(5, "eth_estimateGas", () => rpcError(-32601, "eth_estimateGas is not allowed"))];
      throw new Error("down");
    };
    expect((await oracle.post(`/v1/games/${gameId}/deposits`, await authorize(chain, agent, gameId))).status).to.equal(
      202,
    );
    await oracle.reach(gameId, holds(agent));
    expect(complaintsIn(oracle).join()).to.match(/down.*is not allowed/s);
  });

  it("no signature, RPC call or webhook is made inside a database transaction", async () => {
    const inTransaction = new AsyncLocalStorage();
    const seen = new Set();
    const note = (what) => seen.add(inTransaction.getStore() ? `${what} in a transaction` : what);
    const { execute } = ConnectionBuilder.prototype;
    spyOn(ConnectionBuilder.prototype, "execute", function (queries) {
      return execute.call(this, (db) => inTransaction.run(true, () => (note("query"), queries(db))));
    });
    const { fetch } = globalThis;
    spyOn(globalThis, "fetch", (url, init) => {
      note(String(url).endsWith("/hook") ? "webhook" : "request");
      return fetch(url, init);
    });
    const receiver = await startProxy("");
    receiver.faults = [() => ({})];
    afterTest(receiver.stop);

    const { chain, signer, oracle, approve, settled } = await setUp({ webhook: { url: `${receiver.url}/hook` } });
    signer.sign = (transaction) => (note("signature"), account.signTransaction(transaction));
    await approve();
    await settled();
    const { gameId } = await oracle.openGame([]);
    const agent = await newAgent(chain);
    await oracle.post(`/v1/games/${gameId}/deposits`, await authorize(chain, agent, gameId));
    await oracle.reach(gameId, holds(agent));
    const store = await openStore(oracle.settings.database, { chainId: chain.chainId, escrow: chain.address });
    const source = { chain: await connect({ rpcUrls: [chain.url] }), store, escrow: chain.address, token: chain.token };
    await buildReport(source, { start: null, end: null }).finally(() => store.close());

    await until(() => seen.has("webhook"));
    expect([...seen].sort()).to.deep.equal(["query in a transaction", "request", "signature", "webhook"]);
  });
});
