// Today's oracle on a database that release bc483ea wrote.
import Database from "better-sqlite3";
import { expect } from "chai";
import { startOracle } from "../../oracle/app/index.ts";
import { moveToPostgres } from "../../oracle/store/move/move.ts";
import { createStore } from "../../oracle/store/store.ts";
import { countPendingDeliveries } from "../../oracle/store/watch.ts";
import { onEachDatabase } from "../support/databases.ts";
import { afterTest } from "../support/lifetime.ts";
import { startReceiver } from "../support/receiver.ts";
import * as release from "../support/release.ts";
import { until } from "../support/wait.ts";

const { GAMES, readEach, readFixture } = release;

/** The tables that hold what exists nowhere else. */
const KEPT = ["messages", "relays", "transactions", "attempts", "failures", "deliveries"];

onEachDatabase(({ newDatabase, postgres }) => {
  /** Migration 1 is the same SQL in both databases, and `move` copies the rows before it applies the next. */
  async function upgrade(file, webhook, chain) {
    const database = postgres ? await newDatabase() : file;
    if (postgres) await moveToPostgres(file, database);
    chain ??= await release.restoreChain();
    const oracle = await release.runWith(startOracle, chain, database, webhook);
    afterTest(() => oracle.stop().then(chain.stop));
    const store = createStore(database);
    afterTest(store.close);
    return { chain, oracle, store };
  }

  it("the release's database opens whole, and gives the same games and receipts", async () => {
    const file = release.restoreDatabase();
    const source = new Database(file);
    const rows = KEPT.map((table) => source.prepare(`select * from ${table}`).all());
    source.close();
    const { oracle, store } = await upgrade(file);

    expect(JSON.stringify(await readEach(oracle, "/receipt"))).to.equal(JSON.stringify(readFixture("receipts.json")));
    const games = await readEach(oracle);
    for (const [i, game] of readFixture("games.json").entries()) expect(games[i]).to.containSubset(game);

    for (const [i, table] of KEPT.entries()) {
      expect(rows[i].length, table).to.be.above(0);
      const columns = Object.keys(rows[i][0]);
      expect(await store.read((db) => db.selectFrom(table).select(columns).execute())).to.have.deep.members(rows[i]);
    }
  });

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
