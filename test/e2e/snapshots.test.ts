// What `store.read` promises, whether or not reads share a transaction.
import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { sql } from "kysely";
import { zeroAddress } from "viem";
import { moveCursor, readCursor } from "../../oracle/store/cursor.ts";
import { MOST_CONNECTIONS } from "../../oracle/store/postgres.ts";
import { MOST_SHARED } from "../../oracle/store/shared-reads.ts";
import { openStore, StoreError } from "../../oracle/store/store.ts";
import { onEachDatabase } from "../support/databases.ts";
import { afterTest } from "../support/lifetime.ts";
import { spy } from "../support/spies.ts";
import { until } from "../support/wait.ts";

const versionOf = async (db) => (await readCursor(db)).version;
const advance = (store) => store.write(async (db) => moveCursor(db, await readCursor(db), {}));
const numbers = (count) => Array.from({ length: count }, (_, i) => i);
const echo = (number) => async (db) => (await sql`select ${sql.lit(number)} as n`.execute(db)).rows[0].n;

onEachDatabase(({ newDatabase, postgres }) => {
  async function open(location) {
    const store = await openStore(location ?? (await newDatabase()), { chainId: 31337, escrow: zeroAddress });
    afterTest(() => store.close());
    return store;
  }

  it("a read sees every write before it, in a crowd of reads that never ends", async () => {
    const store = await open();
    let writing = true;
    const crowd = numbers(5).map(async () => {
      while (writing) await store.read(versionOf);
    });
    const seen = [];
    while (seen.length < 20) seen.push(await advance(store).then(() => store.read(versionOf)));
    writing = false;
    await Promise.all(crowd);
    expect(seen).to.deep.equal(numbers(21).slice(1));
  });

  it("a read keeps its snapshot, and one that is asked for meanwhile gets a newer one", async () => {
    const location = await newDatabase();
    const [store, other] = [await open(location), await open(location)];
    let later;
    const versions = await store.read(async (db) => {
      const before = await versionOf(db);
      await advance(other);
      later = store.read(versionOf);
      await setImmediate();
      return [before, await versionOf(db)];
    });
    expect([versions, await later]).to.deep.equal([[0, 0], 1]);
  });

  it("a read that fails, in whatever way and place, fails alone and runs once", async () => {
    const store = await open();
    const refusal = new Error("refused");
    const faults = [
      [() => Promise.reject(refusal), (error) => error === refusal],
      [
        () => {
          throw refusal;
        },
        (error) => error === refusal,
      ],
      [(db) => sql`select * from no_such_table`.execute(db), (error) => error instanceof StoreError],
    ];
    for (const [fault, isRight] of faults) {
      for (const failing of [[0], [1], [3], [1, 2], [0, 1, 2, 3]]) {
        const reads = numbers(4).map((i) => spy(failing.includes(i) ? fault : echo(i)));
        const results = await Promise.allSettled(reads.map((read) => store.read(read)));
        expect(
          results.map(({ status, value, reason }) => (status === "fulfilled" ? value : isRight(reason))),
        ).to.deep.equal(numbers(4).map((i) => failing.includes(i) || i));
        expect(reads.map(({ calls }) => calls.length)).to.deep.equal([1, 1, 1, 1]);
      }
    }
  });

  it(`each of many reads gets its own answer, in ${postgres ? "a transaction each" : "few transactions"}`, async () => {
    const store = await open();
    const all = numbers(2 * MOST_SHARED + 1);
    const transactions = new Set();
    const answers = all.map((i) => store.read((db) => (transactions.add(db), echo(i)(db))));
    expect(await Promise.all(answers)).to.deep.equal(all);
    expect(transactions.size).to.equal(postgres ? all.length : 3);
  });

  it("reads go on while a crowd of writes waits for another connection's lock, and then all are written", async () => {
    const location = await newDatabase();
    const [store, other] = [await open(location), await open(location)];
    let writes;
    await other.write(async () => {
      writes = Promise.all(numbers(3 * MOST_CONNECTIONS).map(() => advance(store)));
      await until(() => store.holdUp?.isLocked);
      const reads = [store.read, store.readPromptly, store.readAtLength].map((read) => read(versionOf));
      expect(await Promise.all(reads)).to.deep.equal([0, 0, 0]);
    });
    expect((await writes).map(({ version }) => version)).to.have.members(numbers(3 * MOST_CONNECTIONS + 1).slice(1));
    expect([store.failure, store.holdUp]).to.deep.equal([null, undefined]);
  });

  it("a long read keeps its snapshot, holds up no write or read, and fails as others do", async () => {
    const store = await open();
    const versions = await store.readAtLength(async (db) => {
      const before = await versionOf(db);
      await advance(store);
      return [before, await store.read(versionOf), await versionOf(db)];
    });
    expect(versions).to.deep.equal([0, 1, 0]);
    await expect(store.readAtLength((db) => sql`select * from none`.execute(db))).to.be.rejectedWith(StoreError);
    expect([await store.readAtLength(versionOf), store.failure]).to.deep.equal([1, null]);
  });

  if (postgres) {
    it("a prompt read is answered while others wait for a connection", async () => {
      const store = await open();
      await store.readPromptly(versionOf);
      const ends = [];
      const holders = numbers(MOST_CONNECTIONS).map(() => store.read(() => new Promise((end) => ends.push(end))));
      await until(() => ends.length === MOST_CONNECTIONS);
      const order = [];
      const reads = ["read", "read", "readPromptly"].map((kind) => store[kind](async () => order.push(kind)));
      await reads.at(-1);
      ends.pop()();
      await Promise.all(reads);
      for (const end of ends) end();
      await Promise.all(holders);
      expect(order).to.deep.equal(["readPromptly", "read", "read"]);
    });
  }

  it("every read of a closed store fails, and none is left waiting", async () => {
    const store = await open();
    await store.close();
    await Promise.all(numbers(MOST_SHARED + 1).map(() => expect(store.read(versionOf)).to.be.rejectedWith(StoreError)));
    await expect(store.readAtLength(versionOf)).to.be.rejectedWith(StoreError);
  });
});
