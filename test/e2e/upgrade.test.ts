// Today's oracle, table kit and checks, on what releases bc483ea and 8375ef9 wrote.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "chai";
import { connect, parseReceipt, verifyReceipt } from "../../oracle/audit/index.ts";
import { checkVoteReceipt } from "../../oracle/client/index.ts";
import { moveToPostgres } from "../../oracle/store/move/move.ts";
import { createStore } from "../../oracle/store/store.ts";
import { countPendingDeliveries } from "../../oracle/store/watch.ts";
import { openTable } from "../../oracle/table/index.ts";
import { USDC } from "../support/chain.ts";
import { refereeOf } from "../support/clients.ts";
import { newClock } from "../support/clock.ts";
import { onEachDatabase } from "../support/databases.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { startReceiver } from "../support/receiver.ts";
import * as release from "../support/release.ts";
import { until } from "../support/wait.ts";

const { GAMES, readFixture } = release;
const LATER = release.fixturesOf("8375ef9");

/** By release, the tables that hold what exists nowhere else. */
const KEPT = {
  bc483ea: ["messages", "relays", "transactions", "attempts", "failures", "deliveries"],
  "8375ef9": ["messages", "relays", "transactions", "attempts", "deliveries", "announcements"],
};

onEachDatabase(({ newDatabase, postgres }) => {
  /** Migration 1 is the same SQL in both databases, and `move` copies the rows before it applies the next. */
  async function upgrade(file, webhook, chain) {
    const database = postgres ? await newDatabase() : file;
    if (postgres) await moveToPostgres(file, database);
    chain ??= await release.restoreChain();
    const oracle = await release.runWith(chain, database, webhook);
    afterTest(() => oracle.stop().then(chain.stop));
    const store = createStore(database);
    afterTest(store.close);
    return { chain, oracle, store };
  }

  for (const [name, tables] of Object.entries(KEPT)) {
    it(`the database of ${name} opens whole, and gives the same games and receipts`, async () => {
      const from = release.fixturesOf(name);
      const file = release.restoreDatabase(0, from);
      const source = new Database(file);
      const rows = tables.map((table) => source.prepare(`select * from ${table}`).all());
      source.close();
      const { oracle, store } = await upgrade(file, undefined, await release.restoreChain(from));

      const [games, receipts] = [readFixture("games.json", from), readFixture("receipts.json", from)];
      for (const [i, game] of games.entries()) {
        const { body: receipt } = await oracle.get(`/v1/games/${game.gameId}/receipt`);
        expect(JSON.stringify(receipt)).to.equal(JSON.stringify(receipts[i]));
        // 8375ef9 kept the true warnings of a signed game in a second list.
        const { recount, ...proposal } = game.proposal ?? {};
        if (recount) game.proposal = { ...proposal, warnings: recount.warnings };
        expect(await oracle.game(game.gameId)).to.containSubset(game);
      }

      for (const [i, table] of tables.entries()) {
        expect(rows[i].length, table).to.be.above(0);
        const columns = Object.keys(rows[i][0]);
        expect(await store.read((db) => db.selectFrom(table).select(columns).execute())).to.have.deep.members(rows[i]);
      }
    });
  }

  it("games that were mid-way get the very webhooks that the release would have sent", async () => {
    const hook = await startReceiver();
    const { chain, oracle } = await upgrade(release.restoreDatabase(), hook);
    await release.carryOn(chain, oracle, hook);
    expect(release.webhooksByGame(hook)).to.deep.equal(readFixture("webhooks.json"));
  });

  it("a game that ends while the oracle is down for the upgrade is told", async () => {
    const [hook, chain] = [await startReceiver(), await release.restoreChain()];
    await chain.skip(8 * 86_400);
    const { oracle } = await upgrade(release.restoreDatabase(), hook, chain);
    await hook.got(GAMES.proposed, "game.expired");
    expect((await oracle.game(GAMES.proposed)).status).to.equal("expired");
    expect(hook.types(GAMES.proposed)).to.deep.equal(["game.expired"]);
  });

  it("one damaged message does not stop the index for the other games", async () => {
    const [file, chain] = [release.restoreDatabase(), await release.restoreChain()];
    new Database(file).exec(`update messages set body = '{}' where "gameId" = '${GAMES.proposed}'`).close();
    await chain.skip(8 * 86_400);
    const { oracle } = await upgrade(file, undefined, chain);
    await oracle.reach(GAMES.pending, "expired");
    expect((await oracle.get(`/v1/games/${GAMES.proposed}`)).status).to.equal(500);
  });

  it("after more than a day, what is pending still goes out, and the rest of the past does not", async () => {
    const hook = await startReceiver();
    const { store } = await upgrade(release.restoreDatabase(25 * 3_600_000), hook);
    await hook.got(GAMES.pending, "game.awaiting_approval");
    await until(async () => (await store.read(countPendingDeliveries)) === 0);
    const statuses = hook.taken().filter(({ type }) => type.startsWith("game."));
    expect(statuses.map(({ type, data }) => `${data.gameId} ${type}`)).to.deep.equal(
      ["opening", "open", "locking", "locked", "awaiting_approval"].map((status) => `${GAMES.pending} game.${status}`),
    );
  });
});

it("a signed game's receipt, its transcript and a ballot's receipt of 8375ef9 still hold", async () => {
  const node = await release.restoreChain(LATER);
  afterTest(node.stop);
  const receipt = parseReceipt(readFixture("receipts.json", LATER)[0]);
  const transcript = readFileSync(join(LATER, "transcript.json"));
  const { ok, checks } = await verifyReceipt({ chain: await connect({ rpcUrls: [node.url] }), receipt, transcript });
  expect(ok, JSON.stringify(checks)).to.equal(true);
  expect(checks).to.containSubset(["ballots", "transcript"].map((name) => ({ name, status: "passed" })));

  const result = receipt.messages.find(({ type }) => type === "Result");
  const { outcome } = await checkVoteReceipt(receipt, readFixture("ballot-receipt.json", LATER), result);
  expect(outcome).to.equal("counted");
});

it("a table that 8375ef9 left filling is taken up, and locked with both its players", async () => {
  const chain = await release.restoreChain(LATER);
  const oracle = await release.runWith(chain, release.restoreDatabase(0, LATER));
  afterTest(() => oracle.stop().then(chain.stop));
  const database = join(tempFolder(), "tables.sqlite");
  const row = readFixture("table.json", LATER);
  const file = new Database(database);
  file.exec(`create table game_tables (
    key text primary key, version integer not null, text text not null, "isDone" integer not null)`);
  file.prepare("insert into game_tables values (:key, :version, :text, :isDone)").run(row);
  file.close();

  const terms = { gameId: 3n, buyIn: USDC, rules: "island-v1", seats: 6, joinProof: "optional", answerMs: 60_000 };
  const house = ["BOT1", "BOT2", "BOT3", "BOT4"];
  const clock = newClock();
  clock.jump(Date.parse(readFixture("status.json", LATER).now) - Date.now());
  const table = await openTable({ ...terms, house, referee: refereeOf(chain, oracle), database, clock, onEvent() {} });
  afterTest(table.stop);
  const { closesAt, entrants } = table.standing();
  expect(closesAt).to.equal(JSON.parse(row.text).closesAt);
  expect(entrants.map(({ name, stage }) => `${name} ${stage}`)).to.deep.equal(["OAK seated", "BIRCH pinged"]);

  await table.answered("birch@players.test");
  await table.topUp();
  await table.close();
  expect((await table.locked()).map(({ name }) => name)).to.deep.equal(["OAK", "BIRCH", ...house]);
});
