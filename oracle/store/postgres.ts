import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { PostgresDialect } from "kysely";
import pg from "pg";
import type { Engine } from "./engine.ts";

export const isPostgres = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

/** No write takes anything like this long. A replica that is frozen with the lock loses its connection after it. */
const PATIENCE_MS = 15_000;

export function postgres(url: string): Engine {
  // Block numbers, nonces and times are the only bigint columns, and all are far below 2^53.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    connectionTimeoutMillis: 5_000,
    query_timeout: 2 * PATIENCE_MS,
    keepAlive: true,
  });
  // A lost connection fails its next query, and the pool then drops it. Unheard, these events would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  return {
    dialect: new PostgresDialect({ pool }),
    hasPool: true,
    faultOf: (error) =>
      error instanceof pg.DatabaseError && !/^(08|28|3D|53|57P|58|XX|25006)/.test(error.code ?? "")
        ? undefined
        : "failing",
    collation: `"C"`,
    beginRead: "begin isolation level repeatable read read only",
    // Under read committed, each statement after the lock sees all that its last holder wrote.
    beginWrite: `begin isolation level read committed;
      set local idle_in_transaction_session_timeout = ${PATIENCE_MS};
      select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off';
      select pg_advisory_xact_lock(hashtext('island-escrow ' || current_schema()))`,
  };
}

/** Copies a database as of one moment with pg_dump, for pg_restore to read. */
export async function backUpPostgres(location: string, destination: string): Promise<void> {
  const url = new URL(location);
  // Other users of a machine can read its command lines, so the password travels in the environment.
  const password = url.searchParams.get("password") ?? decodeURIComponent(url.password);
  url.password = "";
  url.searchParams.delete("password");
  const args = ["--format=custom", "--no-password", `--file=${destination}`, `--dbname=${url.href}`];
  try {
    await promisify(execFile)("pg_dump", args, { env: { ...process.env, ...(password && { PGPASSWORD: password }) } });
  } catch (error) {
    const { code, stderr } = error as { code: unknown; stderr: string };
    throw new Error(code === "ENOENT" ? "A backup of PostgreSQL needs pg_dump on the PATH." : stderr.trim(), {
      cause: error,
    });
  }
}
