// The schema's history, in SQL that SQLite and PostgreSQL both take. A released migration never changes.
import { sql } from "kysely";
import type { Deployment } from "../protocol/typed-data.ts";
import type { Db } from "./schema.ts";

/** Stands for the engine's collation, under which GraphQL sorts. */
const BYTEWISE = "<bytewise>";

const MIGRATIONS: string[] = [
  `
  create table deployment ("chainId" bigint not null, escrow text not null);

  create table messages (
    id bigint primary key, "gameId" text not null, type text not null, body text not null, digest text not null,
    signature text not null, signer text not null, "receivedAt" bigint not null,
    unique ("gameId", digest, signer));
  create index messages_by_type on messages (type, "gameId");

  create table relays (
    id bigint primary key, "gameId" text not null, cause text not null, wallet text not null,
    "validBefore" text not null, signature text not null, "receivedAt" bigint not null,
    unique ("gameId", cause));
  create index relays_by_time on relays ("receivedAt");

  create table transactions (
    sender text not null, nonce bigint not null, kind text not null, "gameId" text, cause text not null,
    data text not null, gas bigint not null, "createdAt" bigint not null,
    primary key (sender, nonce));
  create index transactions_by_game on transactions ("gameId", cause);

  create table attempts (
    hash text primary key, sender text not null, nonce bigint not null, ordinal integer not null, raw text not null,
    "maxFeePerGas" text not null, "maxPriorityFeePerGas" text not null, "signedAtBlock" bigint not null,
    "signedAt" bigint not null,
    unique (sender, nonce, ordinal), foreign key (sender, nonce) references transactions);

  create table failures (
    id bigint primary key, "gameId" text not null, cause text not null, code text not null, detail text not null,
    wallets text not null, "failedAt" bigint not null);
  create index failures_by_game on failures ("gameId");

  create table deliveries (
    id bigint primary key, "webhookId" text not null unique, "gameId" text, kind text not null, code text not null,
    cause text not null, body text not null, "createdAt" bigint not null, tries integer not null, "dueAt" bigint,
    "deliveredAt" bigint, answer text);
  create index deliveries_by_game on deliveries ("gameId");
  create index deliveries_due on deliveries ("dueAt") where "dueAt" is not null;

  create table bookmark (state text not null);

  create table cursor (version bigint not null, state text not null);

  create table events (
    serial bigint not null, "logIndex" integer not null, name text not null, "gameId" text, topics text not null,
    data text not null, "blockNumber" bigint not null, "blockHash" text not null, timestamp bigint not null,
    "transactionHash" text not null,
    primary key (serial, "logIndex"));
  create index events_by_game on events ("gameId");

  create table outcomes (
    sender text not null, nonce bigint not null, result text not null, hash text, "blockNumber" bigint not null,
    cost text,
    primary key (sender, nonce), foreign key (sender, nonce) references transactions);

  create table games (
    "gameId" text primary key, referee text not null, "buyIn" text not null, status text not null,
    deadline bigint not null, seated text not null, pot text not null, "resultHash" text, unpaid integer not null,
    serial bigint not null unique);
  create index games_by_status on games (status, deadline);
  create index games_with_money on games (status, deadline) where unpaid > 0;

  create table deposits (
    "gameId" text not null, wallet text not null, amount text not null, status text not null, serial bigint not null,
    "blockNumber" bigint not null, timestamp bigint not null, "transactionHash" text not null,
    primary key ("gameId", wallet));
  create index deposits_by_wallet on deposits (wallet);

  create table payments (
    serial bigint not null, ordinal integer not null, "gameId" text not null, wallet text not null,
    amount text not null, kind text not null, credited integer not null, delivered integer not null,
    "blockNumber" bigint not null, timestamp bigint not null, "transactionHash" text not null,
    primary key (serial, ordinal));
  create index payments_by_game on payments ("gameId");
  create index payments_credited on payments (wallet) where credited = 1`,
  `
  create table feed (
    id bigint primary key, "gameId" text, kind text not null, code text not null, cause text not null, text text,
    wallet text, "blockNumber" bigint, "createdAt" bigint not null);
  create index feed_by_game on feed ("gameId", id);

  create table feed_mark ("feedId" bigint not null, timestamp bigint not null, approver text not null)`,
  `
  create table unopened ("gameId" text primary key, "messageId" bigint not null);
  insert into unopened select "gameId", min(id) from messages
    where type = 'Open' and not exists (select 1 from games where games."gameId" = messages."gameId")
    group by "gameId";

  drop index relays_by_time;
  create index transactions_relayed on transactions ("createdAt") where kind = 'deposit';
  create index outcomes_by_block on outcomes ("blockNumber");
  create index events_rotated on events (name, serial) where name = 'Rotated';

  create index games_unfinished on games (serial) where status in ('open', 'locked');
  create index games_by_status_and_serial on games (status, serial);
  create index games_by_status_and_id on games (status, "gameId" collate ${BYTEWISE});
  create index games_by_number on games
    (substr('${"0".repeat(78)}' || "gameId", length("gameId") + 1) collate ${BYTEWISE}, "gameId" collate ${BYTEWISE});
  create index games_by_id on games ("gameId" collate ${BYTEWISE});

  drop index deposits_by_wallet;
  create index deposits_by_wallet on deposits (wallet, serial);
  create index deposits_by_serial on deposits (serial);
  create index deposits_by_id on deposits ("gameId" collate ${BYTEWISE}, lower(wallet) collate ${BYTEWISE});

  drop index payments_credited;
  create index payments_credited on payments (delivered, wallet, serial) where credited = 1;
  create index payments_by_wallet on payments (wallet, serial);
  create index payments_by_id on payments
    (cast(serial as text) collate ${BYTEWISE}, kind collate ${BYTEWISE}, lower(wallet) collate ${BYTEWISE})`,
  `
  create table announcements (
    "gameId" text primary key, revision bigint not null, title text not null, description text not null,
    "rulesUrl" text not null, "joinUrl" text not null, "seatsTaken" integer not null, "seatsFree" integer not null,
    deadline bigint not null, "deadlineLabel" text not null, "transcriptUrl" text not null, digest text not null,
    signature text not null, signer text not null);

  create index messages_withdrawals on messages (type, "receivedAt") where type = 'Withdrawal';

  alter table deliveries add column receiver text not null default '';
  drop index deliveries_due;
  create index deliveries_due on deliveries (receiver, "dueAt") where "dueAt" is not null`,
  `
  create table return_requests (
    "transferHash" text not null, "transferIndex" text not null, asset text not null, wallet text not null,
    amount text not null, "receivedAt" bigint not null, signer text, signature text,
    primary key ("transferHash", "transferIndex"));
  create index return_requests_approved on return_requests (signer);

  create table returns (
    serial bigint primary key, "transferHash" text not null, "transferIndex" text not null, asset text not null,
    wallet text not null, amount text not null, "blockNumber" bigint not null, timestamp bigint not null,
    "transactionHash" text not null,
    unique ("transferHash", "transferIndex"))`,
  `
  create table commitments (
    "gameId" text not null, signer text not null, hash text not null, signature text not null,
    primary key ("gameId", signer))`,
];

/** The number of migrations applied. Refuses a database of a newer release. */
export async function readSchema(db: Db): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from migrations`.execute(db);
  return requireKnownSchema(rows[0]?.version ?? 0);
}

export function requireKnownSchema(applied: number): number {
  if (applied <= MIGRATIONS.length) return applied;
  throw new Error(
    `The database has schema ${applied}, from a newer release: this one knows ${MIGRATIONS.length}. Upgrade island-escrow.`,
  );
}

/** Whether the database names its escrow yet. Refuses one that names another. */
export async function isClaimed(db: Db, { chainId, escrow }: Deployment): Promise<boolean> {
  const held = await db.selectFrom("deployment").selectAll().executeTakeFirst();
  if (!held || (held.chainId === chainId && held.escrow === escrow)) return Boolean(held);
  throw new Error(
    `The database belongs to another escrow, ${held.escrow} on chain ${held.chainId}. Give ISLAND_DATABASE a new one for ${escrow}.`,
  );
}

/** Applies the migrations that the database lacks, up to number `last`. */
export async function applyMigrations(db: Db, collation: string, last = MIGRATIONS.length): Promise<void> {
  await sql`create table if not exists migrations (version integer primary key)`.execute(db);
  for (const [i, migration] of [...MIGRATIONS.entries()].slice(await readSchema(db), last)) {
    for (const statement of migration.replaceAll(BYTEWISE, collation).split(";")) await sql.raw(statement).execute(db);
    await sql`insert into migrations values (${i + 1})`.execute(db);
  }
}

/** Brings the schema up to date, and refuses a database that is a newer release's or another escrow's. */
export async function migrate(db: Db, deployment: Deployment, collation: string): Promise<void> {
  await applyMigrations(db, collation);
  const { chainId, escrow } = deployment;
  if (!(await isClaimed(db, deployment))) await db.insertInto("deployment").values({ chainId, escrow }).execute();
}
