// The SQLite database that is being moved: locked against every oracle, read a row at a time, and never changed.
import { existsSync } from "node:fs";
import Database from "better-sqlite3";

export interface Table {
  name: string;
  columns: string[];
}

/** Text comes as its bytes, since the driver would hide those that are not UTF-8. */
export type Cell = Buffer | bigint | number | null;

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

const ADVICE: Record<string, string> = {
  SQLITE_BUSY:
    "The SQLite database is open in another program. Stop the oracle first, and keep it stopped: " +
    "one operator key on two databases would use the same nonces twice.",
  SQLITE_READONLY: "The SQLite database can be locked only by a user who may write to it and to its folder.",
  SQLITE_NOTADB: "The file to move is not a SQLite database.",
  SQLITE_CORRUPT: "The SQLite database is damaged. Restore a backup.",
};

const readSomething = (database: Database.Database): unknown => database.pragma("schema_version");

/** Runs `use` under a lock that is granted only if no other connection has the database open, even an idle oracle's. */
export async function withSource<Value>(
  file: string,
  use: (source: Database.Database) => Promise<Value>,
): Promise<Value> {
  const hadLog = existsSync(`${file}-wal`);
  const source = new Database(file, { fileMustExist: true, timeout: 0 });
  let isLocked = false;
  try {
    // Only a connection that has read before it takes this lock can let go of it without closing.
    readSomething(source);
    source.pragma("locking_mode = exclusive");
    source.exec("begin exclusive");
    isLocked = true;
    if (source.pragma("quick_check(1)", { simple: true }) !== "ok") throw new Error(ADVICE.SQLITE_CORRUPT);
    return await use(source);
  } catch (error) {
    const advice = error instanceof Database.SqliteError && ADVICE[error.code.split("_", 2).join("_")];
    throw advice ? new Error(advice, { cause: error }) : error;
  } finally {
    if (hadLog && isLocked) closeAndKeepLog(source);
    else source.close();
  }
}

/** The last connection to close folds a crashed oracle's -wal file into the database, unless it is read-only. */
function closeAndKeepLog(source: Database.Database): void {
  if (source.inTransaction) source.exec("rollback");
  source.pragma("locking_mode = normal");
  readSomething(source);
  const last = new Database(source.name, { readonly: true });
  readSomething(last);
  source.close();
  last.close();
}

/** Every table, each after those that it refers to. SQLite's own and Litestream's hold nothing of the oracle's. */
export function listTables(source: Database.Database): Table[] {
  const list = (query: string, ...values: string[]): string[] =>
    source
      .prepare<string[], string>(query)
      .pluck()
      .all(...values);
  const names = list("select name from sqlite_schema where type = 'table' order by rowid");
  const unvisited = new Set(names.filter((name) => !/^(sqlite|_litestream)_/.test(name)));

  function visit(name: string): Table[] {
    if (!unvisited.delete(name)) return [];
    const parents = list(`select "table" from pragma_foreign_key_list(?)`, name);
    return [...parents.flatMap(visit), { name, columns: list("select name from pragma_table_info(?)", name) }];
  }
  return names.flatMap(visit);
}

/** The number of migrations that it has had. */
export const schemaOf = (source: Database.Database): number =>
  source.prepare("select max(version) from migrations").pluck().get() as number;

export function readRows(source: Database.Database, { name, columns }: Table): Iterable<Cell[]> {
  const cells = columns
    .map(quote)
    .map((column) => `iif(typeof(${column}) = 'text', cast(${column} as blob), ${column})`);
  return source
    .prepare<[], Cell[]>(`select ${cells.join()} from ${quote(name)}`)
    .raw()
    .safeIntegers()
    .iterate();
}
