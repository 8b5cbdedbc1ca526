// Moves a SQLite database to PostgreSQL in one transaction, which commits only if the copy reads back the same.
import { isDeepStrictEqual } from "node:util";
import type Database from "better-sqlite3";
import { sql } from "kysely";
import { applyMigrations, requireKnownSchema } from "../migrations.ts";
import type { Db } from "../schema.ts";
import { createStore, StoreError } from "../store.ts";
import { listTables, readRows, schemaOf, type Table, withSource } from "./source.ts";
import { copyTable, type Fingerprint, type OnBadText, readFingerprint } from "./table.ts";

export interface Moved {
  /** The number of rows in each table. */
  tables: Record<string, number>;
  /** For each `table.column`, the number of values in which bad text was replaced. */
  replaced: Record<string, number>;
}

export interface MoveOptions {
  /** Whether to put U+FFFD in place of text that PostgreSQL cannot hold, rather than refuse. */
  replaceBadText?: boolean;
}

/** The columns of each table in the schema that the oracle uses. */
async function readColumns(db: Db): Promise<Map<string, string[]>> {
  const { rows } = await sql<{ name: string; columns: string[] }>`
    select relname as name, array_agg(attname::text order by attnum) as columns
    from pg_class join pg_attribute on attrelid = pg_class.oid join pg_namespace on relnamespace = pg_namespace.oid
    where nspname = current_schema() and relkind in ('r', 'p') and attnum > 0 and not attisdropped
    group by relname`.execute(db);
  return new Map(rows.map(({ name, columns }) => [name, columns]));
}

/** Makes the tables as the source has them, which may be an older release's. */
async function createTables(db: Db, collation: string, tables: Table[], schema: number): Promise<void> {
  const before = await readColumns(db);
  const taken = tables.find(({ name }) => before.has(name));
  if (taken) throw new Error(`The PostgreSQL database is in use: it has a table ${taken.name}. Move to an empty one.`);

  await applyMigrations(db, collation, schema);
  const made = await readColumns(db);
  const odd = tables.find(({ name, columns }) => !isDeepStrictEqual(made.get(name), columns));
  if (odd) throw new Error(`The SQLite table ${odd.name} is not as the oracle makes it, so it has no place to go.`);
  const lost = [...made.keys()].find((name) => !before.has(name) && !tables.some((table) => table.name === name));
  if (lost) throw new Error(`The SQLite database has lost its table ${lost}. Restore a backup.`);
}

async function copyAndCheck(
  db: Db,
  collation: string,
  source: Database.Database,
  options: MoveOptions,
): Promise<Moved> {
  const tables = listTables(source);
  if (!tables.some(({ name }) => name === "migrations")) throw new Error("The SQLite database is not an oracle's.");
  await createTables(db, collation, tables, requireKnownSchema(schemaOf(source)));
  const names = sql.join(tables.map(({ name }) => sql.id(name)));
  // The source already has whatever rows the migrations wrote.
  await sql`truncate ${names}`.execute(db);

  const moved: Moved = { tables: {}, replaced: {} };
  const onBadText: OnBadText = ({ table, column, row }) => {
    const place = `${table}.${column}`;
    const complaint = `Row ${row} of ${place} has a NUL or bytes that are not UTF-8, which PostgreSQL cannot hold.`;
    if (table === "messages") throw new Error(`${complaint} A signed message cannot be changed. Restore a backup.`);
    if (!options.replaceBadText) throw new Error(`${complaint} --replace-bad-text puts U+FFFD in their place.`);
    moved.replaced[place] = (moved.replaced[place] ?? 0) + 1;
  };

  const expected = new Map<Table, Fingerprint>();
  for (const table of tables) expected.set(table, await copyTable(db, table, readRows(source, table), onBadText));
  for (const [table, fingerprint] of expected) {
    if (!isDeepStrictEqual(await readFingerprint(db, table), fingerprint))
      throw new Error(`The copy of the table ${table.name} differs from the original.`);
    moved.tables[table.name] = fingerprint.rows;
  }
  await applyMigrations(db, collation);
  // Until it has statistics, PostgreSQL plans for tables that are nearly empty.
  await sql`analyze ${names}`.execute(db);
  return moved;
}

export async function moveToPostgres(file: string, url: string, options: MoveOptions = {}): Promise<Moved> {
  const target = createStore(url);
  let isChecked = false;
  try {
    return await withSource(file, (source) =>
      target.write(async (db) => {
        const moved = await copyAndCheck(db, target.collation, source, options);
        isChecked = true;
        return moved;
      }),
    );
  } catch (error) {
    const mayBeCommitted = isChecked && error instanceof StoreError;
    if (isChecked && !mayBeCommitted) throw error;
    const outcome = mayBeCommitted
      ? "The copy was checked, but its commit was not confirmed. Run this again: a database that is in use holds it whole."
      : "Nothing was moved.";
    throw new Error(`${(error as Error).message} ${outcome}`, { cause: error });
  } finally {
    await target.close();
  }
}
