import Database from "better-sqlite3";
import { type SqliteDatabase, SqliteDialect, type SqliteStatement } from "kysely";
import { LRUCache } from "lru-cache";
import { openSqlite } from "../sqlite/open.ts";
import type { Engine } from "./engine.ts";
import { inThread } from "./sqlite-aside.ts";

const FAILING = /^SQLITE_(FULL|IOERR|CORRUPT|NOTADB|CANTOPEN|READONLY|BUSY|PROTOCOL|NOMEM)/;

const BEGIN_WRITE = "begin immediate";
/** How long a lock is waited for. */
const PATIENCE_MS = 5_000;

const hasCode = (error: unknown, codes: RegExp): boolean =>
  error instanceof Database.SqliteError && codes.test(error.code);

/**
 * SQLite waits for a lock by putting the thread to sleep. Anyone may hold the write lock for as long as they like, so
 * this statement fails at once instead. A reader still waits, since it is kept out only while a crash is repaired.
 */
function beginWithoutWaiting(database: Database.Database): SqliteStatement {
  const begin = database.prepare(BEGIN_WRITE);
  const run = begin.run.bind(begin);
  return Object.assign(begin, {
    run() {
      database.exec("pragma busy_timeout = 0");
      try {
        return run();
      } finally {
        database.exec(`pragma busy_timeout = ${PATIENCE_MS}`);
      }
    },
  });
}

export function sqlite(file: string): Engine {
  const open = (): Promise<SqliteDatabase> => {
    const database = openSqlite(file, { timeout: PATIENCE_MS });
    // A first sync changes the same index pages in every write, so it pays to copy them out of the log less often.
    database.pragma("wal_autocheckpoint = 10000");
    // Kysely prepares each statement anew, which costs more than running most of them.
    const statements = new LRUCache<string, SqliteStatement>({
      max: 200,
      memoMethod: (sql) => (sql === BEGIN_WRITE ? beginWithoutWaiting(database) : database.prepare(sql)),
    });
    return Promise.resolve({
      prepare: (sql) => statements.memo(sql),
      close: () => database.close(),
      get inTransaction() {
        return database.inTransaction;
      },
    });
  };
  return {
    dialect: new SqliteDialect({ database: open }),
    // No second connection can reach a database that is in memory.
    ...(file !== ":memory:" && { lengthyDialect: inThread(file) }),
    hasPool: false,
    collation: "binary",
    beginRead: "begin",
    beginWrite: BEGIN_WRITE,
    lockRetriesMs: PATIENCE_MS,
    isLocked: (error) => hasCode(error, /^SQLITE_BUSY/),
    faultOf: (error) => (hasCode(error, FAILING) ? "failing" : undefined),
  };
}

/** Copies a database as of one moment, while others write to it. The copy needs no -wal file beside it. */
export function backUpSqlite(file: string, destination: string): void {
  const database = new Database(file, { readonly: true, fileMustExist: true });
  try {
    database.prepare("vacuum into ?").run(destination);
  } finally {
    database.close();
  }
}
