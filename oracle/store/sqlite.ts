import Database from "better-sqlite3";
import { type Dialect, SqliteDialect } from "kysely";

/** What differs between the databases. */
export interface Engine {
  dialect: Dialect;
  beginRead: string;
  /** Begins a transaction and takes the write lock. */
  beginWrite: string;
}

export function sqlite(file: string): Engine {
  const open = (): Promise<Database.Database> => {
    const database = new Database(file);
    database.pragma("journal_mode = WAL");
    // In WAL mode, anything less can lose an acknowledged message when the power fails.
    database.pragma("synchronous = FULL");
    return Promise.resolve(database);
  };
  return { dialect: new SqliteDialect({ database: open }), beginRead: "begin", beginWrite: "begin immediate" };
}
