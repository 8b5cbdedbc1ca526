// What one client can ask of the oracle within its limits. `npm run bench neighbours` times the same.
import { once } from "node:events";
import { request } from "node:http";
import Database from "better-sqlite3";
import { expect } from "chai";
import { privateKeyToAccount } from "viem/accounts";
import { LARGE_BODIES } from "../../oracle/http/bodies.ts";
import { Gate, GATE_WIDTH } from "../../oracle/http/gate.ts";
import { MOST_UNREAD_BYTES } from "../../oracle/http/unread-answers.ts";
import { BALLOTS_IN_A_PAGE } from "../../oracle/service/games.ts";
import { operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, pathOf, resultOf, sign, toJson } from "../support/messages.ts";
import { assertProblem, newGameId } from "../support/oracle.ts";
import { spyOn } from "../support/spies.ts";
import { until } from "../support/wait.ts";

const numbers = (count) => Array.from({ length: count }, (_, i) => i);
const ballotsOf = (count) => numbers(count).map((i) => ({ stage: "1", voter: `Voter ${i}`, target: "ASH" }));
const from = (client) => ({ "content-type": "application/json", "x-forwarded-for": `192.0.2.${client}` });

let chain, oracle, open, locked;
before(async () => {
  chain = await startChain();
  oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey), trustProxy: 1 });
  await oracle.ready();
  open = await oracle.openGame(players.slice(0, 1));
  locked = await oracle.lockedGame(players.slice(1, 3));
});
after(async () => {
  await oracle?.stop();
  await chain?.stop();
});

function connect() {
  const database = new Database(oracle.settings.database);
  afterTest(() => database.close());
  return database;
}

/** Stores a row again for each of `changes`, which is much sooner than playing so many deposits or games. */
function copyRow(table, where, changes) {
  const database = connect();
  const row = database.prepare(`select * from ${table} where ${where}`).get();
  const insert = database.prepare(`insert into ${table} values (${Object.keys(row).map((name) => `@${name}`)})`);
  for (const change of changes) insert.run({ ...row, ...change });
}

/** Fills the oracle's gate until the function that it returns is called. */
async function blockGate() {
  const admit = spyOn(Gate.prototype, "admit");
  await oracle.get("/v1/games?limit=1");
  admit.restore();
  const gate = admit.calls[0].this;

  const { promise, resolve } = Promise.withResolvers();
  afterTest(resolve);
  await Promise.all(
    numbers(GATE_WIDTH).map(() => new Promise((begun) => gate.admit("test", () => (begun(), promise)))),
  );
  return resolve;
}

async function expectVerdict() {
  expect((await oracle.verdict(players[0], `?gameId=${open.gameId}`)).ok).to.equal(true);
}

describe("a large Result", () => {
  const largest = () => resultOf(locked.gameId, locked.seats, { ballots: ballotsOf(2_048) });

  it("is taken under its digest, is known again, and needs its referee's signature each time", async () => {
    const [path, message] = [pathOf("Result", locked.gameId), largest()];
    const signature = await sign(referee, chain.domain, "Result", message);
    const forged = await sign(stranger, chain.domain, "Open", { gameId: 1n, buyIn: USDC });
    assertProblem(await oracle.post(path, { message, signature: forged }), 401, "bad_signature");

    const answers = await Promise.all([1, 2].map(() => oracle.post(path, { message, signature })));
    expect(answers.map(({ status }) => status)).to.have.members([200, 202]);
    expect(answers[0].body.proposal.resultHash).to.equal(digestOf(chain.domain, "Result", message));
    expect((await oracle.post(path, { message, signature })).status).to.equal(200);
    assertProblem(await oracle.post(path, { message, signature: forged }), 401, "bad_signature");
    assertProblem(await oracle.send(referee, "Result", { ...message, rules: "other" }), 409, "conflict");
  });

  it("ends a page of games early, and the next page has the rest", async () => {
    const copies = numbers(BALLOTS_IN_A_PAGE / 2_048).map((i) => ({ gameId: String(500 + i), id: 500 + i }));
    const its = `"gameId" = '${locked.gameId}'`;
    copyRow("messages", `${its} and type = 'Result'`, copies);
    copyRow(
      "games",
      its,
      copies.map(({ gameId, id }) => ({ gameId, serial: id })),
    );
    const { body: first } = await oracle.get("/v1/games");
    const { body: second } = await oracle.get(`/v1/games?after=${first.next}`);
    connect().exec("delete from messages where id >= 500; delete from games where serial >= 500");
    expect([first.games.length, second.games.length, second.next]).to.deep.equal([copies.length, 2, null]);
    expect(second.games[0]).to.deep.equal(await oracle.game(locked.gameId));
  });
});

describe("while the gate is full", () => {
  const mcp = (name, args) =>
    fetch(`${oracle.url}/mcp`, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: toJson({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
    });

  it("costly requests wait, and all others are answered", async () => {
    const { gameId } = open;
    const release = await blockGate();
    const answered = [];
    const costly = [
      oracle.get("/v1/games"),
      oracle.get(`/v1/games/${gameId}/receipt`),
      oracle.post("/graphql", { query: "{ deposits(first: 1) { id } }" }),
      oracle.post("/graphql", { query: "{ __schema { types { name } } }" }),
      oracle.post("/graphql", { query: `{ game(id: 1) { ${"id ".repeat(300)} } }` }),
      mcp("list_games", {}),
      mcp("get_receipt", { gameId }),
    ].map((asked) => asked.then(({ status }) => answered.push(status)));

    await expectVerdict();
    expect((await oracle.verdict(stranger)).reason).to.equal("no_deposit");
    expect((await oracle.game(gameId)).status).to.equal("open");
    expect(await (await mcp("get_game", { gameId })).text()).to.include('"status":"open"');
    const { body } = await oracle.post("/graphql", { query: `{ game(id: ${gameId}) { deposits { id } } }` });
    expect(body.data.game.deposits.length).to.equal(1);
    await oracle.accept(referee, "Open", { gameId: newGameId(), buyIn: USDC });
    expect(answered).to.deep.equal([]);

    release();
    await Promise.all(costly);
    expect(answered).to.deep.equal(costly.map(() => 200));
  });

  it("one client's large bodies past the limit are refused, and its places come back though it hangs up", async () => {
    const padded = `{ "query": "{ __typename }" }${" ".repeat(40_000)}`;
    async function overfill(signal) {
      const release = await blockGate();
      const post = (client) =>
        fetch(`${oracle.url}/graphql`, { method: "POST", headers: from(client), body: padded, signal });
      const posts = numbers(LARGE_BODIES.ofOneClient + 1).map(() => post(1));
      const refusal = await Promise.race(posts);
      expect([refusal.status, refusal.headers.has("retry-after")]).to.deep.equal([429, true]);
      expect(await refusal.json()).to.include({ code: "too_many_at_once" });
      return { release, answers: Promise.allSettled([...posts, post(2)]) };
    }

    const hangUp = new AbortController();
    const first = await overfill(hangUp.signal);
    hangUp.abort();
    await first.answers;
    first.release();
    // A client's jobs go in order, so this one ends after all that it left behind.
    await fetch(`${oracle.url}/v1/games?limit=1`, { headers: from(1) });

    const { release, answers } = await overfill();
    release();
    expect((await answers).filter(({ value }) => value.status === 200).length).to.equal(LARGE_BODIES.ofOneClient + 1);
  });
});

describe("on a game of 32 deposits", () => {
  const aliases = numbers(10).map((i) => `${`a${i}`.padEnd(63, "x")}: id`);
  const nested = (last) => ({
    query: `{ game(id: ${open.gameId}) {
      deposits(first: 32) { game { deposits(first: 32) { game { deposits(first: ${last}) { ${aliases} } } } } } } }`,
  });
  before(() => {
    const wallets = numbers(31).map((i) => ({ wallet: `0x${String(i + 1).padStart(40, "0")}` }));
    copyRow("deposits", `"gameId" = '${open.gameId}'`, wallets);
  });

  it("a GraphQL answer of 24 MB is refused", async () => {
    const { status, body } = await oracle.post("/graphql", nested(21));
    expect([status, body.data, body.errors[0].extensions.code]).to.deep.equal([200, undefined, "too_large"]);
  });

  it("a client that reads no answer loses its oldest, and one that is slow loses none", async () => {
    async function begin(client) {
      const sent = request(`${oracle.url}/graphql`, { method: "POST", headers: from(client), agent: false });
      afterTest(() => sent.destroy());
      const [response] = await once(sent.end(JSON.stringify(nested(7))), "response");
      return response.on("error", () => {});
    }
    const isWhole = (response) =>
      new Promise((resolve) => response.resume().on("close", () => resolve(response.complete)));

    const slow = await begin(1);
    const unread = [];
    while (unread.length <= MOST_UNREAD_BYTES / Number(slow.headers["content-length"])) unread.push(await begin(2));
    await expectVerdict();
    expect(await Promise.all([slow, unread[0], unread.at(-1)].map(isWhole))).to.deep.equal([true, false, true]);
  });
});

describe("while another connection holds SQLite's write lock", () => {
  it("reads go on, and the rest name the lock", async () => {
    const other = connect().exec("begin immediate");
    // The index now has a head to store.
    await chain.rpc("evm_mine");
    const message = { gameId: newGameId(), buyIn: USDC };
    let refused = 0;
    const held = [oracle.send(referee, "Open", message), oracle.get(`/v1/deposits/${stranger.address}`)].map((asked) =>
      asked.finally(() => refused++),
    );
    expect((await oracle.get("/healthz")).status).to.equal(200);
    await expectVerdict();
    expect(refused).to.equal(0);

    const unready = () => oracle.get("/readyz").then((answer) => answer.status === 503 && answer);
    for (const answer of [...(await Promise.all(held)), await until(unready)])
      assertProblem(answer, 503, "database_locked");
    other.exec("rollback");
    await oracle.ready();
    await oracle.accept(referee, "Open", message);
  });
});
