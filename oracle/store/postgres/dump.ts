// A backup by pg_dump. It is given what the URL means and never the URL, so it reaches the database that `serve` does.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { connectSeconds, dial, hangUp } from "./dial.ts";
import { passwordOf, readTarget, type Server, type Target } from "./target.ts";
import { systemRoots, triesOf } from "./tls.ts";

type Variables = Record<string, string | undefined>;

/** What libpq takes only from a file goes into `folder`, which no other user may read. */
function tlsVariables(target: Target, folder: string): Variables {
  const save = (name: string, content: string | Buffer): string => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const { sslrootcert, sslcert, sslkey, sslpassword } = target;
  // libpq refuses a key that others may read, which is how containers are often given one.
  const isKeyExposed = sslcert && sslkey && statSync(sslkey).mode & 0o077;
  return {
    // Before version 16, libpq does not know `system`. Given no file at all, it would look in ~/.postgresql.
    PGSSLROOTCERT:
      sslrootcert === "system" ? save("roots", systemRoots().join("\n")) : (sslrootcert ?? join(folder, "none")),
    PGSSLCRL: target.sslcrl,
    PGSSLCERT: sslcert,
    PGSSLKEY: isKeyExposed ? save("key", readFileSync(sslkey)) : sslkey,
    PGSSLNEGOTIATION: target.sslnegotiation,
    PGSSLMINPROTOCOLVERSION: target.ssl_min_protocol_version,
    PGSSLMAXPROTOCOLVERSION: target.ssl_max_protocol_version,
    ...(sslpassword && { PGSERVICE: "key", PGSERVICEFILE: save("service", `[key]\nsslpassword=${sslpassword}\n`) }),
  };
}

/** Other users of a machine can read its command lines, so all of this travels in the environment. */
function variablesOf(target: Target, server: Server, folder: string): Variables {
  return {
    PGHOST: server.host,
    PGHOSTADDR: server.hostaddr,
    PGPORT: String(server.port),
    PGUSER: target.user,
    PGPASSWORD: passwordOf(target, server),
    PGDATABASE: target.dbname,
    PGOPTIONS: target.options,
    PGAPPNAME: target.application_name,
    PGCONNECT_TIMEOUT: String(Math.ceil(connectSeconds(target))),
    PGCHANNELBINDING: target.channel_binding,
    PGGSSENCMODE: "disable",
    PGSSLMODE: target.sslmode,
    ...(triesOf(target, server).includes(true) && tlsVariables(target, folder)),
  };
}

/** Copies a database as of one moment, for pg_restore to read. */
export async function backUpPostgres(url: string, destination: string): Promise<void> {
  const target = readTarget(url);
  const { client, server } = await dial(target, new AbortController().signal).catch((error: Error) => {
    throw new Error(`The database cannot be read: ${error.message}`, { cause: error });
  });
  hangUp(client);

  const folder = mkdtempSync(join(tmpdir(), "island-escrow-"));
  const inherited = Object.entries(process.env).filter(([name]) => !/^PG(?!CLUSTER)/.test(name));
  try {
    const env = { ...Object.fromEntries(inherited), ...variablesOf(target, server, folder) };
    await promisify(execFile)("pg_dump", ["--format=custom", "--no-password", `--file=${destination}`], { env });
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
    const reason = code === "ENOENT" ? "A backup of PostgreSQL needs pg_dump on the PATH." : stderr?.trim() || message;
    throw new Error(reason, { cause: error });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
