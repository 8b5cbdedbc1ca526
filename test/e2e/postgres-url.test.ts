// One URL means the same to the store, to doctor and to a backup, on a server with TLS, passwords and a Unix socket.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, join } from "node:path";
import { expect } from "chai";
import { sql } from "kysely";
import { zeroAddress } from "viem";
import { inspectDatabase } from "../../oracle/store/inspect.ts";
import { backUpPostgres } from "../../oracle/store/postgres/dump.ts";
import { readUrl } from "../../oracle/store/postgres/url.ts";
import { createStore } from "../../oracle/store/store.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { needsPostgres, POSTGRES_PROGRAMS, startPostgres } from "../support/postgres.ts";

const folder = tempFolder();
const file = (name) => join(folder, name);
const inherited = { ...process.env };
after(() => Object.assign(process.env, inherited));
for (const name of Object.keys(process.env)) if (name.startsWith("PG")) delete process.env[name];
Object.assign(process.env, { HOME: folder, PATH: POSTGRES_PROGRAMS + delimiter + process.env.PATH });

function certify(name, subject, ...more) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", file(`${name}.key`)];
  const args = ["req", "-x509", ...key, "-out", file(`${name}.crt`), "-subj", `/CN=${subject}`, ...more];
  execFileSync("openssl", args, { stdio: "pipe" });
  chmodSync(file(`${name}.key`), 0o600);
}

async function withVariables(variables, work) {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, before);
  }
}

const SESSION = `select concat_ws(' | ', current_user, current_database(), (select ssl from pg_stat_ssl where pid = pg_backend_pid()),
  coalesce(host(inet_client_addr()), 'socket'), current_setting('search_path'), current_setting('TimeZone'),
  current_setting('statement_timeout')) as session`;

async function byStore(url) {
  const store = createStore(url);
  const { rows } = await store.read((db) => sql.raw(SESSION).execute(db)).finally(() => store.close());
  return rows[0].session;
}

/** The database that pg_dump copied. */
async function byBackup(url) {
  await backUpPostgres(url, file("backup"));
  return /dbname: (.*)/.exec(execFileSync("pg_restore", ["--list", file("backup")], { encoding: "utf8" }))[1];
}

const SECRET = "Se+cret pa/ss@w:rd#?&%é";
const hidesSecret = (error) => !/Se\+cret|Se%2B|Secret/.test(error.message);

if (needsPostgres.isMet) {
  certify("server", "db.test", "-addext", "subjectAltName=DNS:localhost,DNS:db.test");
  certify("other", "db.test");
  certify("client", "holder");
  copyFileSync(file("client.key"), file("exposed.key"));
  chmodSync(file("exposed.key"), 0o644);
  mkdirSync(file("home/.postgresql"), { recursive: true });
  copyFileSync(file("other.crt"), file("home/.postgresql/root.crt"));

  const hasIpv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === "::1"));
  const rules = [
    "host all island all trust",
    "hostssl all holder all cert",
    "hostssl all sealed all scram-sha-256",
    "host all u,plus all scram-sha-256",
    "local all u scram-sha-256",
  ];
  const [postgres, plain] = await Promise.all([
    startPostgres({
      files: {
        "pg_hba.conf": rules.join("\n"),
        "server.crt": readFileSync(file("server.crt")),
        "server.key": readFileSync(file("server.key")),
        "clients.crt": readFileSync(file("client.crt")),
      },
      settings: { ssl: "on", ssl_ca_file: "clients.crt", listen_addresses: hasIpv6 ? "127.0.0.1,::1" : "127.0.0.1" },
    }),
    startPostgres(),
  ]);
  after(() => Promise.all([postgres.stop(), plain.stop()]));
  const passwords = { u: SECRET, sealed: SECRET, holder: SECRET, plus: "Se+cret@" };
  for (const [user, password] of Object.entries(passwords))
    await postgres.query(`create role ${user} login superuser password '${password}'`);
  for (const name of ["db", "u", "a b+c"]) await postgres.query(`create database "${name}"`);

  describe("a PostgreSQL URL", () => {
    const { port } = postgres;
    const password = encodeURIComponent(SECRET);
    const at = (host, rest = "", user = "u") => `postgres://${user}:${password}@${host}:${port}/db${rest}`;
    const url = (query = "", user) => at("127.0.0.1", query && `?${query}`, user);
    const bare = `postgres://u@127.0.0.1:${port}/db`;
    const noTls = `postgres://island@127.0.0.1:${plain.port}/postgres`;
    const [root, wrongRoot] = [`sslrootcert=${file("server.crt")}`, `sslrootcert=${file("other.crt")}`];
    const named = (query) => at("localhost", `?${query}`);
    const holder = (key) => url(`sslmode=no-verify&sslcert=${file("client.crt")}&sslkey=${file(key)}`, "holder");
    const [TLS, PLAIN] = [/\| t \|/, /\| f \|/];
    const [UNTRUSTED, MISNAMED] = [/certificate is not trusted.*sslrootcert.*sslmode=no-verify/, /does not match/];

    for (const [name, given, expected, variables = {}] of [
      ["no sslmode", url(), PLAIN],
      ["disable", url("sslmode=disable"), PLAIN],
      ["ssl=0", url("ssl=0"), PLAIN],
      ["require, with its root", named(`sslmode=require&${root}`), TLS],
      ["verify-full", named(`sslmode=verify-full&${root}`), TLS],
      ["a root and no sslmode", named(root), TLS],
      ["verify-ca, under another name", url(`sslmode=verify-ca&${root}`), TLS],
      ["no-verify, with the wrong root", url(`sslmode=no-verify&${wrongRoot}`), TLS],
      ["no-verify, with the wrong root in ~/.postgresql", url("sslmode=no-verify"), TLS, { HOME: file("home") }],
      ["ssl=no-verify", url("ssl=no-verify"), TLS],
      ["PGSSLMODE=no-verify", url(), TLS, { PGSSLMODE: "no-verify" }],
      ["uselibpqcompat", url("uselibpqcompat=true&sslmode=require"), TLS],
      ["a client certificate", holder("client.key"), /^holder/],
      ["a client key that others may read", holder("exposed.key"), /^holder/],
      ["channel binding", named(`sslmode=require&channel_binding=require&${root}`), TLS],
      ["a host's hints", url("pgbouncer=true&schema=public&connection_limit=1"), PLAIN],
      ["+ and @ in a password", `postgres://plus:Se+cret@@127.0.0.1:${port}/db`, /^plus/],
      ["a password as a parameter", `${bare}?password=${password}`, /^u/],
      ["options", url("options=-c+search_path%3Disland%20-c%20TimeZone%3DEtc/GMT%2B3"), /island.*GMT\+3/],
      ["statement_timeout", url("statement_timeout=9000"), /9s$/],
      ["escapes in the database's name", at("127.0.0.1").replace(/db$/, "a%20b+c"), /a b\+c/],
      ["no database", at("127.0.0.1").replace(/\/db$/, ""), /^u \| u/],
      ["a socket", `postgresql://u:${password}@/db?host=${postgres.folder}&port=${port}`, /socket/],
      ["a socket as the host", at(encodeURIComponent(postgres.folder)), /socket/],
      ...(hasIpv6 ? [["IPv6", at("[::1]"), /::1/]] : []),
      [
        "only variables",
        "postgres://",
        /^u \| db \| f .* island/,
        {
          PGHOST: "127.0.0.1",
          PGPORT: port,
          PGUSER: "u",
          PGPASSWORD: SECRET,
          PGDATABASE: "db",
          PGOPTIONS: "-c search_path=island",
        },
      ],
      [
        "variables that it overrides",
        url("sslmode=no-verify"),
        TLS,
        { PGSSLMODE: "disable", PGPASSWORD: "no", PGUSER: "no" },
      ],
    ]) {
      it(`connects with ${name}`, () =>
        withVariables(variables, async () => {
          const session = await byStore(given);
          expect(session).to.match(expected);
          expect(await byBackup(given)).to.equal(session.split(" | ")[1]);
        }));
    }

    const byDoctor = (given) => inspectDatabase(given, { chainId: 31337, escrow: zeroAddress });

    for (const [name, given, message, variables = {}] of [
      ["sslmode=require and a stranger's certificate", named("sslmode=require"), UNTRUSTED],
      ["ssl=true and a stranger's certificate", named("ssl=true"), UNTRUSTED],
      ["ssl=1 and a stranger's certificate", named("ssl=1"), UNTRUSTED],
      ["PGSSLMODE=require and a stranger's certificate", at("localhost"), UNTRUSTED, { PGSSLMODE: "require" }],
      ["require and the wrong root", named(`sslmode=require&${wrongRoot}`), UNTRUSTED],
      ["require, under another name", url(`sslmode=require&${root}`), MISNAMED],
      ["require, of a server without TLS", `${noTls}?sslmode=require`, /does not support SSL/],
      ["verify-ca and the wrong root", url(`sslmode=verify-ca&${wrongRoot}`), UNTRUSTED],
      ["verify-ca and no root", named("sslmode=verify-ca"), UNTRUSTED],
      ["verify-full, under another name", url(`sslmode=verify-full&${root}`), MISNAMED],
      ["the wrong root and no sslmode", named(wrongRoot), UNTRUSTED],
      ["a root that is missing", url(`sslrootcert=${file("missing")}`), /missing cannot be read \(ENOENT\)/],
      ["no sslmode, where TLS is a must", url("", "sealed"), /no encryption/],
      ["no client certificate", url("sslmode=no-verify", "holder"), /client certificate/],
      ["a wrong password", url("password=Secret"), /password authentication failed/],
      ["no password", bare, /wants a password/],
    ]) {
      it(`is refused with ${name}`, () =>
        withVariables(variables, async () => {
          for (const use of [byStore, byBackup, async (url) => byDoctor(url)])
            expect(await expect(use(given)).to.be.rejectedWith(message)).to.satisfy(hidesSecret);
        }));
    }

    it("is passed by doctor where it works", async () => {
      expect(await byDoctor(named(`sslmode=require&${root}`))).to.deep.equal({ engine: "PostgreSQL", unused: true });
    });

    it("trusts Node's authorities where it names no root, in pg_dump too, and with no warning", async () => {
      const env = { ISLAND_DATABASE: named("sslmode=require"), NODE_EXTRA_CA_CERTS: file("server.crt") };
      expect(await cli(["backup", "copy"], { env })).to.include({ code: 0, stderr: "" });
    });

    it("gives pg_dump the same check, and keeps the password off its command line", async () => {
      const programs = tempFolder();
      const record = `echo "$PGSSLMODE $@" | cat - "$PGSSLROOTCERT" > '${file("given")}'`;
      const wrapper = `#!/bin/sh\n${record}\nexec '${join(POSTGRES_PROGRAMS, "pg_dump")}' "$@"\n`;
      writeFileSync(join(programs, "pg_dump"), wrapper, { mode: 0o755 });
      const PATH = programs + delimiter + process.env.PATH;
      await withVariables({ PATH }, () => byBackup(named(`sslmode=require&${root}`)));
      expect(readFileSync(file("given"), "utf8")).to.equal(
        `verify-full --format=custom --no-password --file=${file("backup")}\n${readFileSync(file("server.crt"))}`,
      );
    });
  });
} else needsPostgres.skip("a PostgreSQL URL");

describe("a URL that cannot be honoured", () => {
  const unsupported = [
    "hostaddr",
    "dbname",
    "passfile",
    "service",
    "sslcrl",
    "sslpassword",
    "target_session_attrs",
    "sslmod",
  ];
  for (const [given, message, variables = {}] of [
    ["u:Secret/x@h/db", /one host.*% escape/],
    ["u:12/Secret@h/db", /ambiguous.*% escape/],
    ["u:12?Secret@h/db", /unknown parameter.*% escape/],
    ["u:12#Secret@h/db", /a #.*% escape/],
    ["u:Secret@::1/db", /IPv6 address in brackets/],
    ["u:Secret%00@h/db", /%00/],
    ["u:Secret%E9@h/db", /not UTF-8/],
    ["h/db?password=Se+cret", /\+ in password=/],
    ["h/db?password=a&Secret=b", /unknown parameter.*% escape/],
    ["u:Secret@a,b/db", /one host/],
    ["u:Secret@a:1,b:2/db", /one host/],
    ["u:Secret@h/db?sslmode=prefer", /sslmode.*Choose verify-full, no-verify or disable/],
    ["u:Secret@h/db?sslmode=allow", /sslmode.*Choose/],
    ["u:Secret@h/db?sslmode=Secret", /sslmode.*Choose/],
    ["u:Secret@h/db?ssl=false", /its ssl .*Set sslmode/],
    ["u:Secret@h/db?sslrootcert=system", /sslrootcert.*Leave it out/],
    ["u:Secret@h/db?channel_binding=require&sslmode=no-verify", /channel_binding needs sslmode=verify-full/],
    ["u:Secret@h/db?schema=island", /schema.*search_path/],
    ["u:Secret@h/db?connect_timeout=soon", /connect_timeout.*whole number/],
    ...unsupported.map((name) => [`u:Secret@h/db?${name}=Secret`, new RegExp(`${name} is not supported`)]),
    ["u:Secret@h/db", /PGSSLMODE.*Choose/, { PGSSLMODE: "prefer" }],
    ["u:Secret@h/db", /PGSSLROOTCERT is not supported/, { PGSSLROOTCERT: "ca.crt" }],
    ["u:Secret@h/db", /PGHOSTADDR is not supported/, { PGHOSTADDR: "127.0.0.1" }],
  ]) {
    it(`is refused, with no password repeated: postgres://${given} ${Object.keys(variables)}`, () =>
      withVariables(variables, () => {
        expect(() => readUrl(`postgres://${given}`))
          .to.throw(message)
          .and.to.satisfy(hidesSecret);
      }));
  }
});
