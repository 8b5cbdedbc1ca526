// The database, and the only two ways to use it: a consistent read, or a write under the one lock.
import { CompiledQuery, Kysely, sql } from "kysely";
import type { Deployment } from "../protocol/typed-data.ts";
import type { Engine } from "./engine.ts";
import { Health } from "./health.ts";
import { migrate } from "./migrations.ts";
import { isPostgres, postgres } from "./postgres.ts";
import type { Db, Tables, Transaction } from "./schema.ts";
import { shareReads } from "./shared-reads.ts";
import { sqlite } from "./sqlite.ts";

export type { Db };

export interface Store extends Pick<Engine, "collation"> {
  /** Runs queries against one snapshot, which is no older than the call. Other reads may be given the same `db`. */
  read: Transaction;
  /** Runs queries under the write lock, which no RPC call may hold up. Once it resolves, they are on disk. */
  write: Transaction;
  /** Why the database is failing now, or null once it takes a write again. It is kept in memory, and holds no secret. */
  readonly failure: string | null;
  close(): Promise<void>;
}

/** The database itself failed, as when the disk is full or the connection is lost. */
export class StoreError extends Error {
  override readonly name = "StoreError";

  constructor(cause: unknown) {
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The database failed: ${(message || String(code)).replace(/\.$/, "")}.`, { cause });
  }
}

/** A write that leaves all as it was. It takes two steps, since SQLite skips an update that changes nothing. */
async function touch(db: Db): Promise<void> {
  const negate = sql`update deployment set "chainId" = -"chainId"`;
  await negate.execute(db);
  await negate.execute(db);
}

/** A store on a database as it is, with or without tables. It connects when it is first used. */
export function createStore(location: string): Store {
  const engine = isPostgres(location) ? postgres(location) : sqlite(location);
  const { dialect, hasPool, collation, beginRead, beginWrite, faultOf } = engine;
  const driverErrors = new WeakSet<object>();
  const kysely = new Kysely<Tables>({
    dialect,
    log: (event) => void (event.level === "error" && driverErrors.add(event.error as object)),
  });

  async function transaction<Value>(begin: string, queries: (db: Db) => Promise<Value>): Promise<Value> {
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
      const failed = new StoreError(error);
      const fault = faultOf(error);
      if (fault) health.record(fault, failed);
      throw failed;
    }
  }

  const health = new Health(async () => {
    // Reads need not wait until the write lock is free.
    await transaction(beginRead, () => Promise.resolve());
    health.answered();
    await transaction(beginWrite, touch);
  });
  const unlessDown =
    (begin: string): Transaction =>
    (queries) =>
      health.failing?.fault === "down" ? Promise.reject(health.failing.error) : transaction(begin, queries);

  const read = unlessDown(beginRead);
  return {
    collation,
    read: hasPool ? read : shareReads(read),
    write: unlessDown(beginWrite),
    get failure() {
      return health.failing?.error.message ?? null;
    },
    close() {
      health.stop();
      return kysely.destroy();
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
