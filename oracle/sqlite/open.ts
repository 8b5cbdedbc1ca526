// How a SQLite file is opened, by the oracle's store and by the table kit's.
import Database from "better-sqlite3";

export function openSqlite(file: string, options?: Database.Options): Database.Database {
  const database = new Database(file, options);
  // A large sort or insert would otherwise need a folder for its files, and a container may have none.
  database.pragma("temp_store = MEMORY");
  if (database.readonly) return database;

  database.pragma("journal_mode = WAL");
  // In WAL mode, anything less can lose an acknowledged write when the power fails.
  database.pragma("synchronous = FULL");
  return database;
}
