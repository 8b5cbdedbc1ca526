// A look at a database for `doctor`. Unlike `openStore`, it creates nothing, migrates nothing and takes no lock.
import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { CompiledQuery, type Dialect, Kysely, sql, SqliteDialect } from "kysely";
import type { Deployment } from "../protocol/typed-data.ts";
import { isClaimed, readSchema } from "./migrations.ts";
import { isPostgres, postgres } from "./postgres.ts";
import type { Db, Tables } from "./schema.ts";

/** `unused` is a database that `serve` has yet to create or to fill. */
export type Inspection = { engine: "SQLite" | "PostgreSQL" } & (
  { unused: true } | { schema: number; messages: number }
);

const LEAST_FREE_MB = 100;

/** Throws what is wrong with the database, and what to do about it. */
export function inspectDatabase(location: string, deployment: Deployment): Promise<Inspection> {
  return isPostgres(location) ? inspectPostgres(location, deployment) : inspectSqlite(location, deployment);
}

async function inspectSqlite(file: string, deployment: Deployment): Promise<Inspection> {
  const [engine, folder] = ["SQLite", dirname(file)] as const;
  if (!existsSync(folder)) throw new Error("The folder of ISLAND_DATABASE does not exist. Create it.");
  try {
    for (const path of [folder, file].filter(existsSync)) accessSync(path, constants.R_OK | constants.W_OK);
  } catch {
    throw new Error("This user cannot write to ISLAND_DATABASE or its folder. Give both to the user who runs serve.");
  }
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize < LEAST_FREE_MB * 1e6)
    throw new Error(`Its disk has less than ${LEAST_FREE_MB} MB free, and a full disk takes no message. Make room.`);
  if (!existsSync(file)) return { engine, unused: true };

  // A reader leaves behind the -wal file that it makes, and a writer folds one that it finds into the database.
  const open = (): Promise<Database.Database> =>
    Promise.resolve(new Database(file, { readonly: existsSync(`${file}-wal`) }));
  const advice = "Point ISLAND_DATABASE at the oracle's file, or restore a backup.";
  return reading(new SqliteDialect({ database: open }), "begin", advice, async (db) => {
    const [check] = (await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(db)).rows;
    if (check?.quick_check !== "ok") throw new Error("The database is damaged. Restore a backup.");
    const { rows } = await sql`select 1 from sqlite_schema where name = 'migrations'`.execute(db);
    return rows.length > 0 ? { engine, ...(await readContents(db, deployment)) } : { engine, unused: true };
  });
}

function inspectPostgres(url: string, deployment: Deployment): Promise<Inspection> {
  const { dialect, beginRead } = postgres(url);
  const advice = "Check that the server runs, and the host, user, password and database in ISLAND_DATABASE.";
  return reading(dialect, beginRead, advice, async (db) => {
    const engine = "PostgreSQL";
    const { rows } = await sql<Record<"standby" | "mayCreate" | "used", boolean>>`
      select pg_is_in_recovery() as standby,
        has_schema_privilege(current_schema(), 'create') as "mayCreate",
        to_regclass('migrations') is not null as used`.execute(db);
    if (rows[0]?.standby) throw new Error("The server is a standby. Point ISLAND_DATABASE at the primary.");
    if (!rows[0]?.mayCreate) throw new Error("This user may not create tables. Grant it CREATE on its schema.");
    return rows[0].used ? { engine, ...(await readContents(db, deployment)) } : { engine, unused: true };
  });
}

async function readContents(db: Db, deployment: Deployment): Promise<{ schema: number; messages: number }> {
  const schema = await readSchema(db);
  await isClaimed(db, deployment);
  const { count } = await db.selectFrom("messages").select(db.fn.countAll().as("count")).executeTakeFirstOrThrow();
  return { schema, messages: Number(count) };
}

/** Runs queries in a transaction that is never committed. `advice` goes with the driver's own errors, which have a code. */
async function reading<Value>(
  dialect: Dialect,
  begin: string,
  advice: string,
  queries: (db: Db) => Promise<Value>,
): Promise<Value> {
  const kysely = new Kysely<Tables>({ dialect });
  let connected = false;
  try {
    return await kysely.connection().execute(async (db) => {
      connected = true;
      await db.executeQuery(CompiledQuery.raw(begin));
      return queries(db);
    });
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    if (connected && !code) throw error;
    throw new Error(`The database cannot be read: ${message || code}. ${advice}`, { cause: error });
  } finally {
    await kysely.destroy();
  }
}
