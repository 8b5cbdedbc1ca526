import Database from "better-sqlite3";
import { type SqliteDatabase, SqliteDialect } from "kysely";
import { LRUCache } from "lru-cache";
import type { Engine } from "./engine.ts";

const FAILING = /^SQLITE_(FULL|IOERR|CORRUPT|NOTADB|CANTOPEN|READONLY|BUSY|PROTOCOL|NOMEM)/;

export function sqlite(file: string): Engine {
  const open = (): Promise<SqliteDatabase> => {
    const database = new Database(file);
    database.pragma("journal_mode = WAL");
    // In WAL mode, anything less can lose an acknowledged message when the power fails.
    database.pragma("synchronous = FULL");
    // An insert of many rows keeps a journal of its own, which would otherwise be a file.
    database.pragma("temp_store = MEMORY");
    // A first sync changes the same index pages in every write, so it pays to copy them out of the log less often.
    database.pragma("wal_autocheckpoint = 10000");
    // Kysely prepares each statement anew, which costs more than running most of them.
    const statements = new LRUCache<string, Database.Statement>({
      max: 200,
      memoMethod: (sql) => database.prepare(sql),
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
    hasPool: false,
    collation: "binary",
    beginRead: "begin",
    beginWrite: "begin immediate",
    faultOf: (error) => (error instanceof Database.SqliteError && FAILING.test(error.code) ? "failing" : undefined),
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
