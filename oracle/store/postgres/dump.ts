// A backup by pg_dump. It is given what `pg` has parsed and never the URL, so it reaches the database that `serve` does.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ConnectionOptions, getCACertificates } from "node:tls";
import { promisify } from "node:util";
import pg from "pg";
import { createPool } from "./pool.ts";
import { readUrl } from "./url.ts";

type Variables = Record<string, string | undefined>;

/** The same check of the certificate, in libpq's terms. It takes only files, so they go into the private `folder`. */
function tlsVariables(ssl: boolean | ConnectionOptions, folder: string): Variables {
  if (!ssl) return { PGSSLMODE: "disable" };
  const { ca, cert, key, rejectUnauthorized = true, checkServerIdentity } = ssl === true ? {} : ssl;

  /** With no content, the path is of no file. Given no path at all, libpq would look in ~/.postgresql. */
  function fileOf(name: string, content: unknown): string {
    if (typeof content === "string") writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  }

  const checkingMode = checkServerIdentity ? "verify-ca" : "verify-full";
  return {
    PGSSLMODE: rejectUnauthorized ? checkingMode : "require",
    PGSSLROOTCERT: fileOf("roots", rejectUnauthorized && (ca ?? getCACertificates().join("\n"))),
    PGSSLCERT: fileOf("certificate", cert),
    PGSSLKEY: fileOf("key", key),
  };
}

/** Other users of a machine can read its command lines, so all of this travels in the environment. */
function variablesOf(config: pg.ClientConfig, folder: string): Variables {
  const { host, port, user, password, database, ssl } = new pg.Client(config);
  return {
    PGHOST: host,
    PGPORT: String(port),
    PGUSER: user,
    PGPASSWORD: password ?? undefined,
    PGDATABASE: database,
    PGOPTIONS: config.options ?? process.env.PGOPTIONS,
    PGCONNECT_TIMEOUT: String(Number(config.connectionTimeoutMillis) / 1000),
    PGGSSENCMODE: "disable",
    ...tlsVariables(ssl, folder),
  };
}

/** libpq is more lenient with a certificate's names, and words its errors otherwise. So `pg` connects first. */
async function requireReachable(config: pg.ClientConfig): Promise<void> {
  const pool = createPool(config, 1);
  try {
    (await pool.connect()).release();
  } catch (error) {
    throw new Error(`The database cannot be read: ${(error as Error).message}`, { cause: error });
  } finally {
    await pool.end();
  }
}

/** Copies a database as of one moment, for pg_restore to read. */
export async function backUpPostgres(url: string, destination: string): Promise<void> {
  const config = readUrl(url);
  await requireReachable(config);

  const folder = mkdtempSync(join(tmpdir(), "island-escrow-"));
  try {
    const env = { ...process.env, ...variablesOf(config, folder) };
    await promisify(execFile)("pg_dump", ["--format=custom", "--no-password", `--file=${destination}`], { env });
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
    const reason = code === "ENOENT" ? "A backup of PostgreSQL needs pg_dump on the PATH." : stderr?.trim() || message;
    throw new Error(reason, { cause: error });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
