// The referee's SQLite file. The table kit keeps its own table in the same file.
import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import type { Deployment } from "island-escrow";
import { Connection } from "./connection.ts";
import { MIGRATIONS } from "./migrations.ts";

export type { Database };

export interface OpenDatabase {
  database: Database.Database;
  close: () => void;
}

/** The faults of the disk and the file, as against those of a statement. */
export const isDiskFault = (error: unknown): boolean =>
  error instanceof Database.SqliteError && /^SQLITE_(FULL|IOERR|BUSY|CANTOPEN|READONLY|CORRUPT|NOMEM)/.test(error.code);

/** The system frees the lock when its process ends, however that happens. */
function lock(file: string): Database.Database {
  const holder = new Database(`${file}.lock`, { timeout: 0 });
  try {
    holder.pragma("journal_mode = MEMORY");
    return holder.exec("begin exclusive");
  } catch (error) {
    holder.close();
    const isHeld = error instanceof Database.SqliteError && error.code === "SQLITE_BUSY";
    throw isHeld ? new Error(`Another referee is running on ${file}. Stop that one first.`) : error;
  }
}

/** Byte 18 of SQLite's header is 2 in a file that has a write-ahead log. A backup has none. */
function usesLog(file: string): boolean {
  const descriptor = openSync(file, "r");
  const byte = Buffer.alloc(1);
  readSync(descriptor, byte, 0, 1, 18);
  closeSync(descriptor);
  return byte[0] === 2;
}

const versionOf = (database: Database.Database): number => database.pragma("user_version", { simple: true }) as number;

function migrate(database: Database.Database, owner: string, isNew: boolean): void {
  const version = versionOf(database);
  if (version > MIGRATIONS.length) throw new Error("The database is from a newer release of the referee.");
  if (version === 0 && !isNew)
    throw new Error(
      `${database.name} has none of the referee's tables, as a plain copy of a live database may not. Restore one that \`island-referee backup\` made, or delete the file to start anew.`,
    );

  for (const step of MIGRATIONS.slice(version)) step(database);
  database.pragma(`user_version = ${MIGRATIONS.length}`);
  if (isNew) database.prepare("insert into owner values (?)").run(owner);
  const stored = database.prepare<[], string>("select name from owner").pluck().get();
  if (stored !== owner) throw new Error(`The database belongs to ${stored}, and not to ${owner}.`);
}

function connect(file: string, owner: string): Database.Database {
  const isNew = statSync(file).size === 0;
  const hasLog = existsSync(`${file}-wal`);
  // SQLite would lay that log's pages over the backup's.
  if (hasLog && !usesLog(file))
    throw new Error(`${file}-wal belongs to the database that ${file} has replaced. Move it away, and start again.`);

  const database = new Connection(file);
  try {
    // In WAL mode, anything less can lose a ballot when the power fails.
    database.pragma("synchronous = FULL");
    database.pragma("secure_delete = ON");
    // A crash leaves the log behind. So a file that was open and has none is a copy, and may lack the latest moves.
    // This comes first, since a start that is refused clears the log away as it closes.
    if (hasLog && versionOf(database) > 1) database.exec(`update life set "isOpen" = 0`);
    database.transaction(migrate)(database, owner, isNew);
    const noteOpening = `update life set "isCopy" = "isCopy" or "isOpen", "isOpen" = 1, starts = starts + 1`;
    database.exec(noteOpening);
    database.pragma("journal_mode = WAL");
    database.pragma("wal_checkpoint(TRUNCATE)");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** For games that need not outlive the process. */
export function memoryDatabase(): Database.Database {
  const database = new Connection(":memory:");
  migrate(database, "memory", true);
  return database;
}

/** It refuses a file that another referee has open. */
export function openDatabase(path: string, { chainId, escrow }: Deployment): OpenDatabase {
  // It holds addresses and private messages.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const file = realpathSync(path);
  const holder = lock(file);
  try {
    const database = connect(file, `the escrow ${escrow.toLowerCase()} on chain ${chainId}`);
    function close(): void {
      if (!database.open) return;
      try {
        database.exec(`update life set "isOpen" = 0`);
      } finally {
        database.close();
        holder.close();
      }
    }
    return { database, close };
  } catch (error) {
    holder.close();
    throw error;
  }
}
