// The referee's SQLite file. The table kit keeps its own table in the same file.
import { closeSync, openSync } from "node:fs";
import Database from "better-sqlite3";
import type { Deployment } from "island-escrow";

export type { Database };

const VERSION = 1;

const SCHEMA = `
  create table owner (name text not null);
  create table games (id text primary key, state text not null, "isDone" integer not null);
  create index games_by_end on games ("isDone");
  create table received (
    address text not null, fingerprint text not null, at integer not null, primary key (address, fingerprint));
  create index received_by_time on received (address, at);
  create table outbox (
    id text primary key, letter text, topic text, once text unique, "postedAt" integer not null,
    status text not null default 'waiting', attempts integer not null default 0, at integer not null);
  create index outbox_by_time on outbox (at) where status = 'waiting';
  create index outbox_by_topic on outbox (topic) where topic is not null;
  pragma user_version = ${VERSION};`;

function prepare(database: Database.Database, owner: string): void {
  const version = database.pragma("user_version", { simple: true });
  if (version === 0) {
    database.exec(SCHEMA);
    database.prepare("insert into owner values (?)").run(owner);
  } else if (version !== VERSION) throw new Error("The database is from a newer release of the referee.");

  const stored = database.prepare<[], string>("select name from owner").pluck().get();
  if (stored !== owner) throw new Error(`The database belongs to ${stored}, and not to ${owner}.`);
}

export function openDatabase(file: string, { chainId, escrow }: Deployment): Database.Database {
  // It holds addresses and private messages.
  closeSync(openSync(file, "a", 0o600));
  const database = new Database(file);
  try {
    database.pragma("journal_mode = WAL");
    // In WAL mode, anything less can lose a ballot when the power fails.
    database.pragma("synchronous = FULL");
    database.transaction(prepare)(database, `the escrow ${escrow.toLowerCase()} on chain ${chainId}`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
