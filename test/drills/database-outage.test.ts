// A database that stops answering, or answers only with errors. Each test has a database and a proxy of its own.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "chai";
import { sql } from "kysely";
import { zeroAddress } from "viem";
import { moveCursor, readCursor } from "../../oracle/store/cursor.ts";
import { MOST_CONNECTIONS } from "../../oracle/store/postgres.ts";
import { openStore, StoreError } from "../../oracle/store/store.ts";
import { approver, startChain } from "../support/chain.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { startLine } from "../support/line.ts";
import { needs } from "../support/needs.ts";
import { assertProblem, serve } from "../support/oracle.ts";
import { needsPostgres, POSTGRES_PASSWORD, startPostgres } from "../support/postgres.ts";
import { until } from "../support/wait.ts";

const versionOf = async (db) => (await readCursor(db)).version;
const step = async (db) => moveCursor(db, await readCursor(db), {});
const pause = (seconds) => (db) => sql`select pg_sleep(${seconds})`.execute(db);
const recovery = (store) => until(() => store.failure === null, "the store to recover");
const failsWith = (promise, message) => expect(promise).to.be.rejectedLike({ name: "StoreError", message });

async function open(location) {
  const store = await openStore(location, { chainId: 31337, escrow: zeroAddress });
  afterTest(() => store.close());
  return store;
}

const onLinux = needs(process.platform === "linux", "filling the disk takes Linux's prlimit");

onLinux.it("SQLite on a full disk says so while reads work, and recovers with no request", async () => {
  const store = await open(join(tempFolder(), "oracle.sqlite"));
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", String(process.pid), `--fsize=${bytes}:`]);
  await expect(store.read((db) => sql`select * from no_such_table`.execute(db))).to.be.rejectedWith(StoreError);
  expect(store.failure).to.equal(null);

  limitFiles(0);
  try {
    await expect(store.write(step)).to.be.rejectedWith(StoreError);
    expect(await store.read(versionOf)).to.equal(0);
    await store.write(versionOf);
    // Timers fire in order, so the first two retries come before this one.
    await new Promise((resolve) => setTimeout(resolve, 400));
    expect(store.failure).to.match(/disk/);
  } finally {
    limitFiles("unlimited");
  }
  await recovery(store);
  await store.write(step);
  expect(await store.read((db) => db.selectFrom("deployment").select("chainId").execute())).to.deep.equal([
    { chainId: 31337 },
  ]);
});

needsPostgres.describe("PostgreSQL", () => {
  let postgres;
  before(async () => (postgres = await startPostgres()));
  after(() => postgres.stop());

  async function behindLine() {
    const direct = await postgres.newDatabase();
    const line = await startLine(direct);
    return { direct, line, store: await open(line.url) };
  }

  it("that goes silent fails every request, then is not asked, and is found again with nothing lost", async () => {
    const { line, store } = await behindLine();
    await store.write(step);
    line.goSilent();
    const crowd = Array.from({ length: 3 * MOST_CONNECTIONS }, (_, i) =>
      i % 2 ? store.read(versionOf) : store.write(step),
    );
    await Promise.all(crowd.map((request) => failsWith(request, /no answer in 5 s|are busy/)));
    await until(() => /failed: no answer in/.test(store.failure));
    expect(store.failure).to.not.include(POSTGRES_PASSWORD);

    // These are refused before the event loop turns, so without a byte on the wire.
    const refusals = Promise.all([store.read(versionOf), store.write(step)].map((one) => failsWith(one, /no answer/)));
    const turn = new Promise((resolve) => setImmediate(resolve, "late"));
    expect(await Promise.race([refusals, turn])).to.not.equal("late");

    line.mend();
    await recovery(store);
    expect(await store.read(versionOf)).to.equal(1);
    await until(() => line.silentAndOpen() === 0);
  });

  it("that fails over costs one request, and the lock of the lost connection is freed", async () => {
    const { direct, line, store } = await behindLine();
    await Promise.all([1, 2, 3].map(() => store.read(pause(0.1))));
    const lost = store.write(async (db) => {
      await step(db);
      line.loseConnections();
    });
    await failsWith(lost, /no answer in 5 s/);
    await until(() => line.silentAndOpen() === 0);
    expect(await store.read(versionOf)).to.equal(0);
    await store.write(step);
    expect(await (await open(direct)).read(versionOf)).to.equal(1);
    await recovery(store);
  });

  it("whose answer to a commit is lost acknowledges nothing, and writes once", async () => {
    const { line, store } = await behindLine();
    line.dropAnswerTo = /commit\0/;
    await failsWith(store.write(step), /no answer in 5 s/);
    expect(await store.read(versionOf)).to.equal(1);
  });

  it("that is busy is waited for: a long query, and the write lock behind it", async () => {
    const { direct, store } = await behindLine();
    const other = await open(direct);
    let waiting;
    await store.write(async (db) => {
      waiting = other.write(step);
      await pause(7)(db);
      await step(db);
    });
    await waiting;
    expect([await store.read(versionOf), store.failure, other.failure]).to.deep.equal([2, null, null]);
  });

  it("that turns read-only serves reads, says why it fails, and is dialed anew", async () => {
    const { direct, line, store } = await behindLine();
    const name = new URL(direct).pathname.slice(1);
    await postgres.query(`alter database ${name} set default_transaction_read_only = on`);
    await store.write((db) => sql`set default_transaction_read_only = on`.execute(db));
    await failsWith(store.write(step), /read-only/);
    const dialed = line.dialed();
    await until(() => line.dialed() > dialed + 2);
    expect(await store.read(versionOf)).to.equal(0);
    expect(store.failure).to.match(/read-only/);
    await postgres.query(`alter database ${name} reset default_transaction_read_only`);
    await recovery(store);
    await store.write(step);
  });

  it("whose synchronous standby is gone fails writes, and shows none that the standby lacks", async () => {
    const own = await startPostgres();
    afterTest(own.stop);
    const store = await open(`${await own.newDatabase()}?lock_timeout=1000`);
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
    expect(error.message).to.match(/no answer in 5 s/);
    // The commit still waits on the server, with the write lock in its hand.
    await failsWith(store.write(step), /lock timeout/);
    expect(await store.read(versionOf)).to.equal(written);
    await waitFor("");
    await recovery(store);
  });

  it("is not blamed for a wrong query, and a write that hid one is not acknowledged", async () => {
    const { store } = await behindLine();
    const wrong = (db) => sql`select ${"\0"}::text`.execute(db);
    await expect(store.read(wrong)).to.be.rejectedWith(StoreError);
    const hiding = store.write((db) => step(db).then(() => wrong(db).catch(() => {})));
    await failsWith(hiding, /rolled back/);
    expect([store.failure, await store.read(versionOf)]).to.deep.equal([null, 0]);
  });

  it("that is silent does not hold up close, which ends every request", async () => {
    const { line, store } = await behindLine();
    line.goSilent();
    const dialed = line.dialed();
    const crowd = Array.from({ length: 2 * MOST_CONNECTIONS }, () => failsWith(store.read(versionOf), /closed/));
    await until(() => line.dialed() > dialed);
    await store.close();
    await Promise.all(crowd);
    await until(() => line.silentAndOpen() === 0);
  });

  it("that is silent gives 503, the game goes on afterwards, and SIGTERM still ends serve", async () => {
    const chain = await startChain();
    afterTest(chain.stop);
    const line = await startLine(await postgres.newDatabase());
    const oracle = await serve(chain, { ISLAND_DATABASE: line.url });
    afterTest(oracle.kill);
    const { gameId, settlement } = await oracle.proposedGame();

    line.goSilent();
    assertProblem(await oracle.get(`/v1/games/${gameId}`), 503, "store_unavailable");
    assertProblem(await oracle.send(approver, "Settlement", settlement), 503, "store_unavailable");
    assertProblem(await oracle.get("/readyz"), 503, "store_unavailable");
    const metrics = async () => (await fetch(`${oracle.url}/metrics`)).text();
    expect(await metrics()).to.match(/^island_database_up 0$/m);
    line.mend();
    await oracle.ready();
    expect(await metrics()).to.match(/^island_database_up 1$/m);
    await oracle.reach(gameId, "awaiting_approval");
    await oracle.accept(approver, "Settlement", settlement);
    await oracle.reach(gameId, "settled");

    line.goSilent();
    const { code, stdout, stderr } = await oracle.stop();
    expect([code, (stdout + stderr).includes(POSTGRES_PASSWORD)]).to.deep.equal([0, false]);
  });
});
