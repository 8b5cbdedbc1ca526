// Turns a database with a few finished games, the seed, into one with many, by copying every row in SQL.
// Each copy gets its own game ids, serials, nonces, hashes, blocks and times, and its own wallet in place of the guest's.
// The copies follow one another at the pace of a busy year, and the last has the seed's blocks.
// Signatures and digests stay the seed's, so a copy's receipt does not verify. The oracle never checks a stored one.
import { sql } from "kysely";
import type { Address } from "viem";
import { type Cursor, moveCursor, readCursor } from "../../../oracle/store/cursor.ts";
import { readBookmark, writeBookmark } from "../../../oracle/store/deliveries.ts";
import { lastFeedId } from "../../../oracle/store/feed.ts";
import { insertAll } from "../../../oracle/store/rows.ts";
import type { Db } from "../../../oracle/store/store.ts";

/** The seed's ids are below this, so a copy's id is its number and one more hex digit. */
export const IDS_PER_COPY = 16;
/** Ten games take this long at 10,000 a year. */
const SECONDS_PER_COPY = 31_536;

export interface Multiplication {
  copies: number;
  /** The wallet that each copy replaces with its own. All the other wallets play in every copy. */
  guest: Address;
  isPostgres: boolean;
}

/** All digits, so that it is its own checksummed form. Neighbouring copies get wallets that sort far apart. */
export const guestOf = (copy: number): Address => `0x${[...String(copy + 1)].reverse().join("").padEnd(39, "0")}1`;

/** In the order of their foreign keys. The others have a single row, or none while no game is on. */
const TABLES = [
  ...["messages", "relays", "failures", "feed", "deliveries"],
  ...["transactions", "attempts", "outcomes"],
  ...["events", "games", "deposits", "payments"],
];

type Row = Record<string, unknown>;
const run = async (db: Db, text: string): Promise<Row[]> => (await sql.raw<Row>(text).execute(db)).rows;
const count = async (db: Db, rows: string): Promise<number> =>
  Number((await run(db, `select count(*) as count from ${rows}`))[0]?.count);

/** Returns the number of the last call and of the operator's transactions, to which the chain must then be set. */
export async function multiply(db: Db, plan: Multiplication): Promise<{ calls: number; nonces: number }> {
  const { copies, guest, isPostgres } = plan;
  const cursor = await readCursor(db);
  const [constructor] = await run(db, `select * from events where serial = 1`);
  const seed = {
    calls: cursor.tip.serial - 1,
    nonces: await count(db, "transactions"),
    firstBlock: Number(constructor?.blockNumber),
    blocks: cursor.head.number - Number(constructor?.blockNumber) + 1,
  };
  const start = Math.floor(Date.now() / 1000) - 2 * 86_400 - copies * SECONDS_PER_COPY;
  await listCopies(db, copies, start, seed.blocks);

  const indexes = await dropIndexes(db, isPostgres);
  for (const table of TABLES) await run(db, `create temp table seed_${table} as select * from ${table}`);
  await run(db, "delete from seed_events where serial = 1");
  for (const table of TABLES.toReversed())
    await run(db, `delete from ${table} ${table === "events" ? "where serial > 1" : ""}`);
  await run(
    db,
    `update events set timestamp = ${start}, "blockNumber" = "blockNumber" - ${(copies - 1) * seed.blocks}`,
  );

  for (const table of TABLES) {
    const rows = await run(db, `select * from seed_${table}`);
    if (!rows[0]) throw new Error(`The seed has no ${table}.`);
    const values = Object.keys(rows[0]).map((column) => valueOf(column, { ...seed, guest, rows }));
    await run(db, `insert into ${table} select ${values.join()} from ${copiesOf(table, isPostgres)}`);
    await run(db, `drop table seed_${table}`);
  }
  await run(db, "drop table copies");
  for (const index of indexes) await run(db, index);
  // PostgreSQL would have gathered its statistics by itself. The oracle never asks SQLite for any.
  if (isPostgres) await run(db, "analyze");

  const calls = 1 + copies * seed.calls;
  await moveMarks(db, cursor, calls);
  return { calls, nonces: copies * seed.nonces };
}

async function listCopies(db: Db, copies: number, start: number, blocks: number): Promise<void> {
  await run(db, "create temp table copies (copy bigint, hex text, start bigint, back bigint, guest text)");
  const rows = Array.from({ length: copies }, (_, copy) => ({
    copy,
    hex: copy.toString(16).padStart(8, "0"),
    start: start + copy * SECONDS_PER_COPY,
    back: (copies - 1 - copy) * blocks,
    guest: guestOf(copy).slice(2),
  }));
  await insertAll(db, rows, (chunk) =>
    db.$extendTables<{ copies: (typeof rows)[0] }>().insertInto("copies").values(chunk),
  );
}

/** A copy's rows lie together, as they would have been written. Both forms keep the database to that order. */
const copiesOf = (table: string, isPostgres: boolean): string =>
  isPostgres
    ? `copies, lateral (select * from seed_${table} where copy >= 0 offset 0) seed`
    : `copies cross join seed_${table}`;

/** An index is built faster at the end than row by row. Returns the statements that bring them back. */
async function dropIndexes(db: Db, isPostgres: boolean): Promise<string[]> {
  const indexes = await run(
    db,
    isPostgres
      ? `select indexname as name, indexdef as sql from pg_indexes where schemaname = current_schema() and indexdef like 'CREATE INDEX%'`
      : `select name, sql from sqlite_schema where type = 'index' and sql is not null`,
  );
  for (const { name } of indexes) await run(db, `drop index ${String(name)}`);
  return indexes.map((index) => String(index.sql));
}

interface Seed {
  calls: number;
  nonces: number;
  firstBlock: number;
  guest: Address;
  rows: Row[];
}

/** What a column holds in a copy, as SQL. */
function valueOf(column: string, { calls, nonces, firstBlock, guest, rows }: Seed): string {
  const own = `"${column}"`;
  const gameId = `cast(copy * ${IDS_PER_COPY} + cast("gameId" as bigint) as text)`;
  const withGuest = (text: string): string =>
    [guest.slice(2), guest.slice(2).toLowerCase()]
      .filter((spelling) => rows.some((row) => String(row[column]).includes(spelling)))
      .reduce((replaced, spelling) => `replace(${replaced}, '${spelling}', guest)`, text);

  switch (column) {
    case "gameId":
      return gameId;
    case "id":
      return `id + copy * ${rows.length}`;
    case "serial":
      return `serial + copy * ${calls}`;
    case "nonce":
      return `nonce + copy * ${nonces}`;
    case "hash":
    case "transactionHash":
      return `'0x' || hex || substr(${own}, 11)`;
    case "webhookId":
      return `'msg_' || hex || substr(${own}, 13)`;
    case "blockNumber":
    case "signedAtBlock":
      return `${own} - back`;
    case "timestamp":
      return `start + "blockNumber" - ${firstBlock}`;
    case "deadline":
      return `start + ${SECONDS_PER_COPY}`;
    case "topics":
      // A game's id is the second topic. Its last digit is the seed's, and the eight before that number the copy.
      return withGuest(
        `case when "gameId" is null then topics else substr(topics, 1, 124) || hex || substr(topics, 133) end`,
      );
    case "body":
      return withGuest(
        `replace(body, '"gameId":"' || coalesce("gameId", '') || '"', '"gameId":"' || coalesce(${gameId}, '') || '"')`,
      );
    default:
      return column.endsWith("At") ? `${own} * 0 + start * 1000` : withGuest(own);
  }
}

async function moveMarks(db: Db, cursor: Cursor, calls: number): Promise<void> {
  await moveCursor(db, cursor, { tip: { ...cursor.tip, serial: calls } });
  const feedId = await lastFeedId(db);
  await db.updateTable("feed_mark").set({ feedId }).execute();
  if (await readBookmark(db)) await writeBookmark(db, { feedId, at: Date.now() });
}
