// What `store.read` promises, whether or not reads share a transaction.
import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { sql } from "kysely";
import { zeroAddress } from "viem";
import { moveCursor, readCursor } from "../../oracle/store/cursor.ts";
import { MOST_SHARED } from "../../oracle/store/shared-reads.ts";
import { openStore, StoreError } from "../../oracle/store/store.ts";
import { onEachDatabase } from "../support/databases.ts";
import { afterTest } from "../support/lifetime.ts";
import { spy } from "../support/spies.ts";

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

  it("every read of a closed store fails, and none is left waiting", async () => {
    const store = await open();
    await store.close();
    await Promise.all(numbers(MOST_SHARED + 1).map(() => expect(store.read(versionOf)).to.be.rejectedWith(StoreError)));
  });
});
