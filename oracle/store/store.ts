// The database, and the only two ways to use it: a consistent read, or a write under the one lock.
import { CompiledQuery, type Dialect, Kysely, sql } from "kysely";
import { sleep } from "../protocol/time.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import type { Engine } from "./engine.ts";
import { StoreError } from "./errors.ts";
import { Health } from "./health.ts";
import { migrate } from "./migrations.ts";
import { isPostgres, postgres } from "./postgres.ts";
import type { Db, Tables, Transaction } from "./schema.ts";
import { shareReads } from "./shared-reads.ts";
import { sqlite } from "./sqlite.ts";
import { Waits } from "./waits.ts";
import { WriteLine } from "./write-line.ts";

export { type Db, StoreError };

export interface Store extends Pick<Engine, "collation"> {
  /** Runs queries against one snapshot, which is no older than the call. Other reads may be given the same `db`. */
  read: Transaction;
  /** The same, for a few point queries. It does not wait behind other reads for a connection. */
  readPromptly: Transaction;
  /** The same, for queries that may take long. They never hold the thread, or the connection of other SQLite reads. */
  readAtLength: Transaction;
  /** Runs queries under the write lock, which no RPC call may hold up. Once it resolves, they are on disk. */
  write: Transaction;
  /** Why the database is failing now, or null once it takes a write again. It is kept in memory, and holds no secret. */
  readonly failure: string | null;
  /** What is wrong, where the database is failing or has kept a transaction waiting for over a second. */
  readonly holdUp: StoreError | undefined;
  close(): Promise<void>;
}

/** The pause between two tries at a lock that the database does not wait for. */
const LOCK_RETRY_MS = 5;

/** A write that leaves all as it was. It takes two steps, since SQLite skips an update that changes nothing. */
async function touch(db: Db): Promise<void> {
  const negate = sql`update deployment set "chainId" = -"chainId"`;
  await negate.execute(db);
  await negate.execute(db);
}

/** A store on a database as it is, with or without tables. It connects when it is first used. */
export function createStore(location: string): Store {
  const engine = isPostgres(location) ? postgres(location) : sqlite(location);
  const { hasPool, collation, beginRead, beginWrite, lockRetriesMs, isLocked, faultOf } = engine;
  const driverErrors = new WeakSet<object>();
  const connect = (dialect: Dialect): Kysely<Tables> =>
    new Kysely({ dialect, log: (event) => void (event.level === "error" && driverErrors.add(event.error as object)) });
  const usual = connect(engine.dialect);
  const prompt = engine.promptDialect && connect(engine.promptDialect);
  const lengthy = engine.lengthyDialect && connect(engine.lengthyDialect);
  // With a pool, the next write can already be waiting on the server.
  const line = new WriteLine(hasPool ? 2 : 1);
  const waits = new Waits();
  let isClosed = false;

  async function transaction<Value>(kysely: Db, begin: string, queries: (db: Db) => Promise<Value>): Promise<Value> {
    if (isClosed) throw new StoreError(new Error("it was closed"));
    let connected = false;
    try {
      return await kysely.connection().execute(async (db) => {
        connected = true;
        try {
          await db.executeQuery(CompiledQuery.raw(begin));
          const value = await queries(db);
          const { rows } = await db.executeQuery<{ command: string }>(CompiledQuery.raw("commit"));
          // Where `queries` caught an error and went on, PostgreSQL answers the commit with a rollback.
          if (rows[0]?.command === "ROLLBACK") throw new StoreError(new Error("the transaction was rolled back"));
          return value;
        } catch (error) {
          // After a full disk or a lost connection, there is no transaction left to roll back.
          await db.executeQuery(CompiledQuery.raw("rollback")).catch(() => {});
          throw error;
        }
      });
    } catch (error) {
      if (connected && !driverErrors.has(error as object)) throw error;
      throw new StoreError(error, { fault: faultOf(error), isLocked: isLocked(error) });
    }
  }

  /** Tells `health` of an error that is the database's fault, and returns whether it was one. */
  function blame(error: unknown): error is StoreError {
    const fault = error instanceof StoreError && error.fault;
    if (fault) health.record(fault, error);
    return Boolean(fault);
  }

  const readFrom =
    (kysely: Db): Transaction =>
    (queries) =>
      transaction(kysely, beginRead, queries).catch((error: unknown) => {
        blame(error);
        throw error;
      });

  /** The connection is let go between two tries, so reads go on meanwhile. */
  const writeNow: Transaction = async (queries) => {
    const giveUpAt = performance.now() + lockRetriesMs;
    const endWait = waits.begin("lock");
    let hadLock = false;
    try {
      for (;;) {
        try {
          return await transaction(usual, beginWrite, (db) => {
            hadLock = true;
            endWait();
            return queries(db);
          });
        } catch (error) {
          const isTaken = !hadLock && error instanceof StoreError && error.isLocked;
          if (!isTaken || performance.now() >= giveUpAt) throw error;
        }
        await sleep(LOCK_RETRY_MS);
      }
    } catch (error) {
      if (blame(error)) line.turnAway(error);
      throw error;
    } finally {
      endWait();
    }
  };
  const write: Transaction = (queries) => line.run(() => writeNow(queries));

  const health = new Health(async () => {
    // Reads need not wait until the write lock is free.
    await readFrom(usual)(() => Promise.resolve());
    health.answered();
    await write(touch);
  });
  const unlessDown =
    (run: Transaction): Transaction =>
    (queries) =>
      health.failing?.fault === "down" ? Promise.reject(health.failing.error) : run(queries);
  const timed =
    (run: Transaction): Transaction =>
    (queries) => {
      const endWait = waits.begin("answer");
      return run(queries).finally(endWait);
    };

  const ownRead = unlessDown(timed(readFrom(usual)));
  const read = hasPool ? ownRead : shareReads(ownRead);
  return {
    collation,
    read,
    readPromptly: prompt ? unlessDown(readFrom(prompt)) : read,
    readAtLength: unlessDown(readFrom(lengthy ?? usual)),
    write: unlessDown(timed(write)),
    get failure() {
      return health.failing?.error.message ?? null;
    },
    get holdUp() {
      return (health.failing?.error as StoreError | undefined) ?? waits.holdUp;
    },
    async close() {
      isClosed = true;
      health.stop();
      // The last connection to close folds SQLite's log into the file, and one that only reads cannot.
      await lengthy?.destroy();
      await Promise.all([prompt?.destroy(), usual.destroy()]);
    },
  };
}

export async function openStore(location: string, deployment: Deployment): Promise<Store> {
  const store = createStore(location);
  try {
    await store.write((db) => migrate(db, deployment, store.collation));
  } catch (error) {
    await store.close();
    throw error;
  }
  return store;
}
