// Where tables are kept: a SQLite file by default, or any store with a compare-and-set.
import type Database from "better-sqlite3";
import { getAddress } from "viem";
import type { Deployment } from "../protocol/typed-data.ts";
import { openSqlite } from "../sqlite/open.ts";

export const DEFAULT_DATABASE = "island-tables.sqlite";

export interface Kept {
  /** Counts the writes, from 1. */
  version: number;
  text: string;
  /** Whether the table has ended, and the referee has heard all about it. */
  isDone: boolean;
}

export interface TableStore {
  read(key: string): Promise<Kept | undefined>;
  /** Writes only if the key has the version before `kept`'s, and says whether it did. It resolves once that is durable. */
  write(key: string, kept: Kept): Promise<boolean>;
}

const prefixOf = ({ chainId, escrow }: Deployment): string => `${chainId}:${getAddress(escrow)}:`;

/** One file can serve several escrows. */
export const keyOf = (deployment: Deployment, gameId: bigint): string => prefixOf(deployment) + String(gameId);

function connect(file: string): Database.Database {
  const database = openSqlite(file);
  // A row holds players' handles, so one that is deleted is also overwritten.
  database.pragma("secure_delete = ON");
  database.exec(`create table if not exists game_tables (
    key text primary key, version integer not null, text text not null, "isDone" integer not null)`);
  return database;
}

export function sqliteStore(file: string): TableStore & { close(): void } {
  const database = connect(file);
  const select = database.prepare<[string], Kept>(`select version, text, "isDone" from game_tables where key = ?`);
  const upsert = database.prepare(`insert into game_tables values (:key, :version, :text, :isDone)
    on conflict (key) do update set version = :version, text = :text, "isDone" = :isDone where version = :version - 1`);
  return {
    read(key) {
      const row = select.get(key);
      return Promise.resolve(row && { ...row, isDone: Boolean(row.isDone) });
    },
    write: (key, kept) => Promise.resolve(upsert.run({ key, ...kept, isDone: Number(kept.isDone) }).changes === 1),
    close: () => void database.close(),
  };
}

/** The games in a SQLite file whose tables are to be opened again after a restart, oldest first. */
export function unfinishedTables(deployment: Deployment, file = DEFAULT_DATABASE): bigint[] {
  const database = connect(file);
  try {
    const prefix = prefixOf(deployment);
    const keys = database.prepare<[], string>(`select key from game_tables where not "isDone" order by rowid`).pluck();
    return keys.all().flatMap((key) => (key.startsWith(prefix) ? BigInt(key.slice(prefix.length)) : []));
  } finally {
    database.close();
  }
}

/** Deletes the tables in a SQLite file that have nothing left to do or to tell, and their players' handles with them. */
export function forgetEndedTables(file = DEFAULT_DATABASE): void {
  const database = connect(file);
  try {
    database.exec(`delete from game_tables where "isDone"`);
  } finally {
    database.close();
  }
}
