// A database that stops answering, or answers only with errors. Each test has a database and a proxy of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { sql } from "kysely";
import { zeroAddress } from "viem";
import { moveCursor, readCursor } from "../../oracle/store/cursor.ts";
import { MOST_CONNECTIONS } from "../../oracle/store/postgres/pool.ts";
import { openStore, StoreError } from "../../oracle/store/store.ts";
import { approver, startChain } from "../support/chain.ts";
import { tempFolder } from "../support/files.ts";
import { startLine } from "../support/line.ts";
import { assertProblem, serve } from "../support/oracle.ts";
import { needsPostgres, POSTGRES_PASSWORD, startPostgres } from "../support/postgres.ts";
import { until } from "../support/wait.ts";

const versionOf = async (db) => (await readCursor(db)).version;
const step = async (db) => moveCursor(db, await readCursor(db), {});
const pause = (seconds) => (db) => sql`select pg_sleep(${seconds})`.execute(db);
const recovery = (store) => until(() => store.failure === null, "the store to recover");
const failsWith = (promise, message) => assert.rejects(promise, { name: "StoreError", message });

async function open(t, location) {
  const store = await openStore(location, { chainId: 31337, escrow: zeroAddress });
  t.after(() => store.close());
  return store;
}

const onLinux = { skip: process.platform !== "linux" && "filling the disk takes Linux's prlimit" };

it("SQLite on a full disk says so while reads work, and recovers with no request", onLinux, async (t) => {
  const store = await open(t, join(tempFolder(), "oracle.sqlite"));
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", String(process.pid), `--fsize=${bytes}:`]);
  await assert.rejects(
    store.read((db) => sql`select * from no_such_table`.execute(db)),
    StoreError,
  );
  assert.equal(store.failure, null);

  limitFiles(0);
  try {
    await assert.rejects(store.write(step), StoreError);
    assert.equal(await store.read(versionOf), 0);
    await store.write(versionOf);
    // Timers fire in order, so the first two retries come before this one.
    await new Promise((resolve) => setTimeout(resolve, 400));
    assert.match(store.failure, /disk/);
  } finally {
    limitFiles("unlimited");
  }
  await recovery(store);
  await store.write(step);
  assert.deepEqual(await store.read((db) => db.selectFrom("deployment").select("chainId").execute()), [
    { chainId: 31337 },
  ]);
});

describe("PostgreSQL", { ...needsPostgres, concurrency: true }, () => {
  let postgres;
  before(async () => (postgres = await startPostgres()));
  after(() => postgres.stop());

  async function behindLine(t) {
    const direct = await postgres.newDatabase();
    const line = await startLine(t, direct);
    return { direct, line, store: await open(t, line.url) };
  }

  it("that goes silent fails every request, then is not asked, and is found again with nothing lost", async (t) => {
    const { line, store } = await behindLine(t);
    await store.write(step);
    line.goSilent();
    const crowd = Array.from({ length: 3 * MOST_CONNECTIONS }, (_, i) =>
      i % 2 ? store.read(versionOf) : store.write(step),
    );
    await Promise.all(crowd.map((request) => failsWith(request, /no answer in/)));
    assert.match(store.failure, /no answer in/);
    assert.ok(!store.failure.includes(POSTGRES_PASSWORD));

    // These are refused before the event loop turns, so without a byte on the wire.
    const refusals = Promise.all([store.read(versionOf), store.write(step)].map((one) => failsWith(one, /no answer/)));
    const turn = new Promise((resolve) => setImmediate(resolve, "late"));
    assert.notEqual(await Promise.race([refusals, turn]), "late");

    line.mend();
    await recovery(store);
    assert.equal(await store.read(versionOf), 1);
    await until(() => line.silentAndOpen() === 0);
  });

  it("that fails over costs one request, and the lock of the lost connection is freed", async (t) => {
    const { direct, line, store } = await behindLine(t);
    await Promise.all([1, 2, 3].map(() => store.read(pause(0.1))));
    const lost = store.write(async (db) => {
      // The server would otherwise free the lock by itself.
      await sql`set local idle_in_transaction_session_timeout = 0`.execute(db);
      await step(db);
      line.loseConnections();
    });
    await failsWith(lost, /went silent/);
    await until(() => line.silentAndOpen() === 0);
    assert.equal(await store.read(versionOf), 0);
    await store.write(step);
    assert.equal(await (await open(t, direct)).read(versionOf), 1);
    await recovery(store);
  });

  it("whose answer to a commit is lost acknowledges nothing, and writes once", async (t) => {
    const { line, store } = await behindLine(t);
    line.dropAnswerTo = /\*\/ commit/;
    await failsWith(store.write(step), /went silent/);
    assert.equal(await store.read(versionOf), 1);
  });

  it("that is busy is waited for: a long query, and the write lock behind it", async (t) => {
    const { direct, store } = await behindLine(t);
    const other = await open(t, direct);
    let waiting;
    await store.write(async (db) => {
      waiting = other.write(step);
      await pause(7)(db);
      await step(db);
    });
    await waiting;
    assert.deepEqual([await store.read(versionOf), store.failure, other.failure], [2, null, null]);
  });

  it("with no connection to spare still finishes a long query", async (t) => {
    const direct = await postgres.newDatabase();
    await postgres.query("create role single login connection limit 1; grant all on schema public to single", direct);
    const store = await open(t, direct.replace("island:", "single:"));
    await store.read(pause(5));
    assert.equal(store.failure, null);
  });

  it("that turns read-only serves reads, says why it fails, and is dialed anew", async (t) => {
    const { direct, line, store } = await behindLine(t);
    const name = new URL(direct).pathname.slice(1);
    await postgres.query(`alter database ${name} set default_transaction_read_only = on`);
    await store.write((db) => sql`set default_transaction_read_only = on`.execute(db));
    await failsWith(store.write(step), /read-only/);
    const dialed = line.dialed();
    await until(() => line.dialed() > dialed + 2);
    assert.equal(await store.read(versionOf), 0);
    assert.match(store.failure, /read-only/);
    await postgres.query(`alter database ${name} reset default_transaction_read_only`);
    await recovery(store);
    await store.write(step);
  });

  it("whose synchronous standby is gone fails writes, and shows none that the standby lacks", async (t) => {
    const own = await startPostgres();
    t.after(own.stop);
    const store = await open(t, await own.newDatabase());
    const waitFor = async (standby) => {
      await own.query(`alter system set synchronous_standby_names = '${standby}'`);
      await own.query("select pg_reload_conf()");
    };
    await waitFor("gone");
    // The server takes up the setting a moment later.
    let written = 0;
    const error = await until(() =>
      store.write(step).then(
        () => void written++,
        (error) => error,
      ),
    );
    assert.match(error.message, /commit has waited/);
    await failsWith(store.write(step), /commit has waited/);
    assert.equal(await store.read(versionOf), written);
    await waitFor("");
    await recovery(store);
  });

  it("is not blamed for a wrong query, and a write that hid one is not acknowledged", async (t) => {
    const { store } = await behindLine(t);
    const wrong = (db) => sql`select ${"\0"}::text`.execute(db);
    await assert.rejects(store.read(wrong), StoreError);
    const hiding = store.write((db) => step(db).then(() => wrong(db).catch(() => {})));
    await failsWith(hiding, /rolled back/);
    assert.deepEqual([store.failure, await store.read(versionOf)], [null, 0]);
  });

  it("that is silent does not hold up close, which ends every request", async (t) => {
    const { line, store } = await behindLine(t);
    line.goSilent();
    const dialed = line.dialed();
    const crowd = Array.from({ length: 2 * MOST_CONNECTIONS }, () => failsWith(store.read(versionOf), /closed/));
    await until(() => line.dialed() > dialed);
    await store.close();
    await Promise.all(crowd);
    await until(() => line.silentAndOpen() === 0);
  });

  it("that is silent gives 503, the game goes on afterwards, and SIGTERM still ends serve", async (t) => {
    const chain = await startChain();
    t.after(chain.stop);
    const line = await startLine(t, await postgres.newDatabase());
    const oracle = await serve(chain, { ISLAND_DATABASE: line.url });
    t.after(oracle.kill);
    const { gameId, settlement } = await oracle.proposedGame();

    line.goSilent();
    assertProblem(await oracle.get(`/v1/games/${gameId}`), 503, "store_unavailable");
    assertProblem(await oracle.send(approver, "Settlement", settlement), 503, "store_unavailable");
    assertProblem(await oracle.get("/readyz"), 503, "store_unavailable");
    const metrics = async () => (await fetch(`${oracle.url}/metrics`)).text();
    assert.match(await metrics(), /^island_database_up 0$/m);
    line.mend();
    await oracle.ready();
    assert.match(await metrics(), /^island_database_up 1$/m);
    await oracle.reach(gameId, "awaiting_approval");
    await oracle.accept(approver, "Settlement", settlement);
    await oracle.reach(gameId, "settled");

    line.goSilent();
    const { code, stdout, stderr } = await oracle.stop();
    assert.deepEqual([code, (stdout + stderr).includes(POSTGRES_PASSWORD)], [0, false]);
  });
});
