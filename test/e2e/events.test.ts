import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { expect } from "chai";
import { createOracleClient } from "../../oracle/client/index.ts";
import { MOST_STREAMS } from "../../oracle/http/events.ts";
import { appendStatuses } from "../../oracle/store/feed.ts";
import { createStore } from "../../oracle/store/store.ts";
import { approver, players, referee, startChain } from "../support/chain.ts";
import { approve, approverOf } from "../support/clients.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed, embedWithKey } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { startLiar } from "../support/liar.ts";
import { afterTest } from "../support/lifetime.ts";
import { announcementOf } from "../support/messages.ts";
import { assertProblem } from "../support/oracle.ts";
import { sleep, until } from "../support/wait.ts";

const chain = await startChain();
after(chain.stop);
const [ash, birch, cedar] = players;

async function run(options, start = embedWithKey) {
  const oracle = await start(chain, options);
  let stopped;
  const stop = () => (stopped ??= oracle.stop());
  afterTest(stop);
  return { ...oracle, stop };
}

/** Collects a stream's events until the test ends. Its first event, where it says that it is ready, is `opening`. */
async function follow({ url }, query = {}) {
  const done = new AbortController();
  afterTest(() => done.abort());
  const heard = Object.assign([], {
    story: () => heard.map(({ kind, code }) => `${kind} ${code}`),
    reach: (code, gameId) =>
      until(
        () => heard.some((event) => event.code === code && event.gameId === (gameId ?? event.gameId)),
        () => `${code} after ${heard.story()} ${heard.error}`,
      ),
  });
  void (async () => {
    for await (const event of createOracleClient({ url }).events({ ...query, signal: done.signal }))
      if (event.kind === "stream") heard.opening = event;
      else heard.push(event);
  })().catch((error) => (heard.error = error));
  if (!query.after) await until(() => heard.opening);
  return heard;
}

const numbersOf = (events) => events.map(({ id }) => Number(id.split("-")[0]));
const countFrom = (first, length) => Array.from({ length }, (_, i) => first + i);

/** A stream as it is on the wire. Nothing is read from it until the test does so. */
async function openRaw(url, headers = {}) {
  const [response] = await once(get(url, { headers, agent: false }), "response");
  afterTest(() => response.destroy());
  return response.on("error", () => {});
}

async function addEntries(database, count, text = "x") {
  const store = createStore(database);
  const changes = Array.from({ length: count }, () => ({ gameId: 999n, status: "open", cause: "test", text }));
  await store.write((db) => appendStatuses(db, changes)).finally(store.close);
}

onEachDatabase(({ newDatabase, postgres }) => {
  it("a stream has every change once and in order, across a restart and from any replica", async () => {
    const database = await newDatabase();
    const first = await run({ database });
    const port = Number(new URL(first.url).port);
    const heard = await follow(first);
    const { gameId, settlement } = await first.proposedGame([ash, birch]);
    await heard.reach("awaiting_approval", gameId);

    await first.stop();
    const meanwhile = await run({ database });
    await meanwhile.accept(referee, "Announcement", announcementOf(gameId));
    await meanwhile.accept(approver, "Settlement", settlement);
    if (!postgres) await meanwhile.stop();
    const restarted = await run({ database, port });
    await heard.reach("settled", gameId);

    expect(heard.story()).to.deep.equal(
      `message Open, status opening, event Opened, status open, event Deposited, event Deposited, message Roster,
       status locking, event Locked, status locked, message Result, status awaiting_approval, message Announcement,
       message Settlement, status settling, event Settled, status settled`.split(/,\s+/),
    );
    expect(numbersOf(heard)).to.deep.equal(countFrom(numbersOf(heard)[0], heard.length));
    const game = await restarted.game(gameId);
    const deposited = heard.find(({ code }) => code === "Deposited");
    expect(deposited).to.include({ gameId, wallet: ash.address, transactionHash: game.deposits[0].transactionHash });
    expect(heard.at(-1).text).to.equal(`Game ${gameId} is settled: 1.80 USDC to ASH.`);

    const resumed = await follow(postgres ? meanwhile : restarted, { after: heard[4].id });
    await resumed.reach("settled", gameId);
    expect([...resumed]).to.deep.equal(heard.slice(5));
  });

  it("one that resumes from far back, while entries are being added, meets the others with no gap", async () => {
    const database = await newDatabase();
    const oracle = await run({ database }, embed);
    await oracle.ready();
    const live = await follow(oracle);
    await addEntries(database, 1_000);
    const followers = [];
    for (let round = 0; round < 8; round++) {
      followers.push(await follow(oracle, { after: "0" }));
      await addEntries(database, 70);
    }
    await until(() => live.length === 1_560);
    const [last] = numbersOf(live.slice(-1));
    for (const heard of followers) {
      await until(() => heard.length >= last);
      expect(numbersOf(heard)).to.deep.equal(countFrom(1, last));
    }
  });
});

it("a filter gives the same events live and replayed, and a reorg is announced to those it concerns", async () => {
  const oracle = await run();
  const [own, other] = [await oracle.openGame([birch]), await oracle.openGame([birch])];
  await oracle.reach(other.gameId, ({ deposits }) => deposits.length === 1);
  const filters = [{ gameId: own.gameId }, { wallet: cedar.address }];
  const [ofGame, ofWallet] = await Promise.all(filters.map((filter) => follow(oracle, filter)));

  await oracle.accept(referee, "Announcement", announcementOf(own.gameId));
  await chain.deposit(cedar, own.gameId);
  await chain.deposit(ash, other.gameId);
  const fork = await chain.rpc("evm_snapshot");
  await chain.deposit(ash, own.gameId);
  await until(() => ofWallet.some(({ wallet }) => wallet === ash.address));
  await chain.rpc("evm_revert", fork);
  await chain.rpc("anvil_mine", 2);
  await ofGame.reach("rolled_back");
  await oracle.accept(referee, "Cancel", { gameId: own.gameId, reason: "" });
  for (const heard of [ofGame, ofWallet])
    await until(() => heard.filter(({ code }) => code === "Refunded").length === 2);

  const undone = ["event Deposited", "event Deposited", "reorg rolled_back"];
  const story = ofGame.story().slice(ofGame.story().indexOf("message Announcement") + 1);
  expect(story.slice(0, 4)).to.deep.equal([...undone, "message Cancel"]);
  expect(ofGame.every(({ gameId }) => gameId === own.gameId)).to.equal(true);
  expect(ofWallet[0]).to.include({ code: "Deposited", wallet: cedar.address });
  expect(ofWallet.filter(({ kind }) => kind === "reorg").map(({ gameId }) => gameId)).to.deep.equal([null, own.gameId]);
  expect(ofWallet.some(({ gameId }) => gameId === other.gameId)).to.equal(false);

  for (const [i, heard] of [ofGame, ofWallet].entries()) {
    const replayed = await follow(oracle, { ...filters[i], after: heard.opening.id });
    await until(() => replayed.at(-1)?.id === heard.at(-1).id);
    expect([...replayed]).to.deep.equal([...heard]);
  }
});

it("an id that a restored database has given to another entry gets a reset, and no wrong history", async () => {
  const [database, backup] = ["oracle", "backup"].map((name) => join(tempFolder(), `${name}.sqlite`));
  await (await run({ database }, embed)).stop();
  copyFileSync(database, backup);
  await addEntries(database, 3);
  const before = await run({ database }, embed);
  const lost = await follow(before, { after: "0" });
  await until(() => lost.length >= 3);
  await sleep(2);
  await addEntries(backup, 5);

  const after = await follow(await run({ database: backup }, embed), { after: lost[2].id });
  expect((await until(() => after.opening)).code).to.equal("reset");
  expect(after.filter(({ gameId }) => gameId === 999n)).to.deep.equal([]);
});

it("a subscriber that does not read is dropped and can resume, while one that reads gets all", async () => {
  const oracle = await run({}, embed);
  await oracle.ready();
  const [reader, idler] = [await follow(oracle, { gameId: 999n }), await openRaw(`${oracle.url}/v1/events?gameId=999`)];
  // More than the system's buffers hold.
  const [rounds, entries] = [40, 50];
  for (let round = 1; round <= rounds; round++) {
    await addEntries(oracle.settings.database, entries, "x".repeat(8_000));
    await until(() => reader.length === round * entries);
  }

  let text = "";
  await new Promise((resolve) => idler.on("data", (chunk) => (text += chunk)).on("close", resolve));
  const ids = [...text.matchAll(/^id: (.+)\ndata: .+"kind".+\n\n/gm)].map(([, id]) => id).slice(1);
  expect(ids.length).to.be.within(1, reader.length - entries);
  const rest = await follow(oracle, { gameId: 999n, after: ids.at(-1) });
  await until(() => ids.length + rest.length === reader.length);
  expect([...ids, ...rest.map(({ id }) => id)]).to.deep.equal(reader.map(({ id }) => id));
});

it("a long replay with nothing for its subscriber says how far it has come", async () => {
  const oracle = await run({}, embed);
  await addEntries(oracle.settings.database, 450);
  let text = "";
  const raw = await openRaw(`${oracle.url}/v1/events?after=0&wallet=${approver.address}`);
  raw.on("data", (chunk) => (text += chunk));
  await until(() => text.includes("id: 400-"));
  expect(text.match(/(?<=^id: )\d+/gm)).to.deep.equal(["0", "200", "400"]);
});

it("the wire is what a browser takes, bad input is named, and one client's streams are limited", async () => {
  const oracle = await run({ rateLimit: 100_000, rateLimitPass: "pass" }, embed);
  await oracle.ready();
  await addEntries(oracle.settings.database, 2, "one\n\ndata: line\u2028");
  const all = await follow(oracle, { after: "0", gameId: 999n });
  await until(() => all.length === 2);
  expect(all[0].text).to.equal("one\n\ndata: line\u2028");

  const url = `${oracle.url}/v1/events?gameId=999&after=0`;
  const raw = await openRaw(url, { "last-event-id": all[0].id, origin: "https://elsewhere.example" });
  expect(raw.headers).to.include({ "access-control-allow-origin": "*", "x-accel-buffering": "no" });
  let text = "";
  raw.on("data", (chunk) => (text += chunk));
  await until(() => text.includes('"kind"'));
  expect(text.match(/^id: .+/gm)).to.deep.equal([`id: ${all[0].id}`, `id: ${all[1].id}`]);

  assertProblem(await oracle.get("/v1/events?after=7"), 400, "invalid_message", /^after must be the id of an event/);
  assertProblem(await oracle.get("/v1/events?game=7"), 400, "invalid_message", /takes only/);
  const streams = await Promise.all(Array.from({ length: MOST_STREAMS.ofOneClient - 2 }, () => openRaw(url)));
  assertProblem(await oracle.get("/v1/events"), 429, "too_many_at_once");
  const exempt = await openRaw(url, { "x-rate-limit-pass": "pass" });
  expect(exempt.statusCode).to.equal(200);
  exempt.destroy();
  streams[0].destroy();
  await until(async () => (await openRaw(url)).statusCode === 200);
});

describe("the client", () => {
  /** Passes requests on, and notes their paths. */
  async function between(oracle, { hasStream }) {
    const paths = [];
    const server = createServer((request, response) => {
      paths.push(request.url.split("?")[0]);
      if (!hasStream && paths.at(-1) === "/v1/events") return response.writeHead(404).end();
      const passed = get(oracle.url + request.url, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      response.on("close", () => passed.on("error", () => {}).destroy());
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    afterTest(() => server.close().closeAllConnections());
    return { paths, client: createOracleClient({ url: `http://127.0.0.1:${server.address().port}` }) };
  }

  it("waits on the stream, and by asking again where the oracle has none", async () => {
    const oracle = await run();
    const { gameId } = await oracle.openGame([]);
    const routes = [await between(oracle, { hasStream: true }), await between(oracle, { hasStream: false })];
    const waits = routes.map(({ client }) => client.waitFor(gameId, "cancelled"));
    const looksOf = ({ paths }) => paths.filter((path) => path !== "/v1/events").length;
    await until(() => looksOf(routes[0]) >= 2);
    const [streamed, polled] = routes.map(looksOf);
    await until(() => looksOf(routes[1]) >= polled + 6);
    expect(looksOf(routes[0])).to.be.at.most(streamed + 2);

    await oracle.accept(referee, "Cancel", { gameId, reason: "" });
    expect((await Promise.all(waits)).map(({ status }) => status)).to.deep.equal(["cancelled", "cancelled"]);
  });

  it("gives up on an oracle that stays away, and at once on one that refuses", async () => {
    const oracle = await run({}, embed);
    const first = (query, patienceMs) => createOracleClient({ url: oracle.url, patienceMs }).events(query).next();
    await expect(first({ after: "yesterday" })).to.be.rejectedLike({ code: "invalid_message" });
    await oracle.stop();
    await expect(first({}, 600)).to.be.rejectedWith(/cannot be reached/);
  });

  it("reads a later oracle's new values, and has the approver acknowledge a warning that it does not know", async () => {
    const oracle = await run();
    const { gameId } = await oracle.proposedGame([ash, birch]);
    const later = await startLiar(oracle.url);
    afterTest(later.stop);
    const client = createOracleClient({ url: later.url });

    const statuses = ["in_escrow_court", "in_escrow_court", "settled"];
    later.lie = (game) => {
      game.status = statuses.shift();
      game.transactions.push({ kind: "appeal", finality: "preconfirmed", hash: null, blockNumber: null });
      game.deposits[0].status = "frozen";
    };
    expect((await client.waitFor(gameId, "settled")).transactions.at(-1).kind).to.equal("appeal");
    later.lie = (verdict) => (verdict.reason = "too_young");
    expect((await client.verdict(ash.address)).reason).to.equal("too_young");

    later.lie = (game) => game.proposal.warnings.push({ code: "collusion", detail: "They voted as one." });
    const person = await approverOf(chain, later);
    const review = await person.review(gameId);
    expect(review.warnings).to.have.length(1);
    expect(review.warnings[0].detail).to.match(/cannot check it: They voted as one/);
    await expect(person.approve(review)).to.be.rejectedWith(/not acknowledged: collusion/);
    await approve(person, gameId);
    expect(later.posts).to.have.length(1);
  });
});
