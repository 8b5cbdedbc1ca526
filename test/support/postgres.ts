// A real PostgreSQL server of the tests' own, in a folder that goes with it.
import { execFile, spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import {
  chownSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { rename } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { installFromCondaForge, prefixOf } from "../../scripts/conda.js";
import { ROOT } from "./files.ts";
import { needs } from "./needs.ts";
import { until } from "./wait.ts";

/** The folder with the server's programs: the machine's own, or else conda-forge's. */
function findPrograms() {
  const own = join(prefixOf("postgresql"), "bin");
  const folders = [own, ...process.env.PATH.split(delimiter), ...globSync("/usr/lib/postgresql/*/bin")];
  const initdb = folders.map((folder) => join(folder, "initdb")).find(existsSync);
  if (initdb) return dirname(realpathSync(initdb));
  return installFromCondaForge("postgresql", "postgresql") ? own : undefined;
}

export const POSTGRES_PROGRAMS = findPrograms();

const MISSING = "PostgreSQL is not installed: install it (apt install postgresql), or micromamba to have it fetched";
export const needsPostgres = needs(POSTGRES_PROGRAMS, MISSING);

export const POSTGRES_PASSWORD = "pg-Secret-Password";

/** PostgreSQL will not run as root. */
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

const folders = [];
const servers = new Set();
process.on("exit", () => {
  for (const server of servers) server.kill("SIGQUIT");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "island-escrow-postgres-"));
  if (NOBODY) chownSync(folder, NOBODY.uid, NOBODY.gid);
  folders.push(folder);
  return folder;
}

const execute = promisify(execFile);

const INITDB_ARGS = ["-D", "data", "-U", "island", "-A", "trust", "-E", "UTF8", "--no-sync", "--wal-segsize=1"];

/** It keeps the files' owner. */
const copy = (from, to) => execute("cp", ["-Rp", from, to]);

/** A new data folder, of which each server gets a copy. It is kept in cache/, since initdb takes over a second. */
async function findTemplate() {
  const initdb = join(POSTGRES_PROGRAMS, "initdb");
  const stamp = hash("sha256", String([initdb, statSync(initdb).mtimeMs, INITDB_ARGS, process.getuid?.()]));
  const kept = join(ROOT, "cache/postgres", stamp);
  if (existsSync(kept)) return kept;

  const folder = newFolder();
  await execute(initdb, INITDB_ARGS, { ...NOBODY, cwd: folder });
  const draft = `${kept}-${process.pid}`;
  mkdirSync(dirname(draft), { recursive: true });
  await copy(join(folder, "data"), draft);
  // The rename fails where another test file was first.
  await rename(draft, kept).catch(() => rmSync(draft, { recursive: true }));
  return kept;
}

let template;

/** `files` go into the server's data folder, and `settings` onto its command line. */
export async function startPostgres({ files = {}, settings = {} } = {}) {
  const folder = newFolder();
  await copy(await (template ??= findTemplate()), join(folder, "data"));

  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, "data", name), content, { mode: 0o600 });
    if (NOBODY) chownSync(join(folder, "data", name), NOBODY.uid, NOBODY.gid);
  }

  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const urlOf = (name) => `postgres://island:${POSTGRES_PASSWORD}@127.0.0.1:${port}/${name}`;

  async function query(text, url = urlOf("postgres")) {
    const client = new pg.Client(url).on("error", () => {});
    await client.connect();
    return client.query(text).finally(() => client.end());
  }

  let server;
  let databases = 0;

  const postgres = {
    query,
    port,
    /** Where its Unix socket is. */
    folder,
    async start() {
      // The tests crash the server and never the machine, so nothing has to reach the disk.
      const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: folder, fsync: "off", ...settings };
      const args = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
      server = spawn(join(POSTGRES_PROGRAMS, "postgres"), ["-D", "data", ...args], {
        ...NOBODY,
        cwd: folder,
        stdio: "ignore",
      });
      servers.add(server);
      await until(() => query("select 1").catch(() => false), "PostgreSQL to start");
    },
    /** As a crash does: every connection is cut, and nothing is flushed. */
    async stop() {
      if (server.kill("SIGQUIT")) await once(server, "exit");
    },
    /** The URL of a new empty database. */
    async newDatabase() {
      const name = `oracle${++databases}`;
      await query(`create database ${name}`);
      return urlOf(name);
    },
  };
  await postgres.start();
  return postgres;
}
