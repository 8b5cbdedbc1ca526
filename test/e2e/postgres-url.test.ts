// One URL means the same to psql, to the store and to a backup, on a server with TLS, passwords and a Unix socket.
import { execFile, execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { expect } from "chai";
import { sql } from "kysely";
import { zeroAddress } from "viem";
import { inspectDatabase } from "../../oracle/store/inspect.ts";
import { backUpPostgres } from "../../oracle/store/postgres/dump.ts";
import { readTarget } from "../../oracle/store/postgres/target.ts";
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
const REFUSED = "refused";

async function byPsql(url) {
  const answer = promisify(execFile)("psql", ["-XAtw", "-c", SESSION, url]);
  return answer.then(
    ({ stdout }) => stdout.trim(),
    () => REFUSED,
  );
}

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
const hidesSecret = (error) => (expect(error.message).to.not.match(/Se\+cret|Se%2B|Secret/), REFUSED);

if (needsPostgres.isMet) {
  certify("server", "db.test", "-addext", "subjectAltName=DNS:localhost,DNS:db.test");
  certify("other", "db.test");
  certify("client", "holder");
  const lock = [
    "pkey",
    "-in",
    file("client.key"),
    "-aes256",
    "-passout",
    "pass:Secret key",
    "-out",
    file("locked.key"),
  ];
  execFileSync("openssl", lock);
  chmodSync(file("locked.key"), 0o600);
  copyFileSync(file("client.key"), file("exposed.key"));
  chmodSync(file("exposed.key"), 0o644);
  mkdirSync(file("home/.postgresql"), { recursive: true });
  copyFileSync(file("other.crt"), file("home/.postgresql/root.crt"));

  const hasIpv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === "::1"));
  const rules = [
    "host all island all trust",
    "hostssl all holder all cert",
    "hostssl all sealed all scram-sha-256",
    "hostnossl all bare all scram-sha-256",
    "host all u,plus,odd all scram-sha-256",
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
    startPostgres({ settings: { default_transaction_read_only: "on" } }),
  ]);
  after(() => Promise.all([postgres.stop(), plain.stop()]));
  const passwords = { u: SECRET, sealed: SECRET, bare: SECRET, holder: SECRET, plus: "Se+cret#?", odd: "Secret@%zz x" };
  for (const [user, password] of Object.entries(passwords))
    await postgres.query(`create role ${user} login superuser password '${password}'`);
  for (const name of ["db", "u", "a b+c/d"]) await postgres.query(`create database "${name}"`);

  describe("a PostgreSQL URL", () => {
    const { port } = postgres;
    const password = encodeURIComponent(SECRET);
    const at = (host, rest = "", user = "u") => `postgres://${user}:${password}@${host}:${port}/db${rest}`;
    const url = (query = "", user) => at("127.0.0.1", query && `?${query}`, user);
    const bare = `postgres://u@127.0.0.1:${port}/db`;
    const noTls = `postgres://island@127.0.0.1:${plain.port}/postgres`;
    const [root, wrongRoot] = [`sslrootcert=${file("server.crt")}`, `sslrootcert=${file("other.crt")}`];
    const holder = (key) => url(`sslcert=${file("client.crt")}&sslkey=${file(key)}`, "holder");
    const passfile = `*:1:*:u:wrong\n127.0.0.1:${port}:*:u:${SECRET.replace(":", "\\:")}\n`;
    writeFileSync(file("passwords"), passfile, { mode: 0o600 });
    const [TLS, PLAIN] = [/\| t \|/, /\| f \|/];

    /** `libpqUrl` is psql's spelling of `given`. `expected` keeps the judge honest. */
    async function assertSame(given, libpqUrl, expected) {
      const judged = await byPsql(libpqUrl);
      expect(judged).to.match(expected === REFUSED ? /^refused$/ : expected);
      expect(await byStore(given).catch(hidesSecret)).to.equal(judged);
      expect(await byBackup(given).catch(hidesSecret)).to.equal(judged.split(" | ")[1] ?? REFUSED);
    }

    for (const [name, given, expected, variables = {}] of [
      ["no sslmode", url(), TLS],
      ["no sslmode, and a server without TLS", noTls, PLAIN],
      ["disable", url("sslmode=disable"), PLAIN],
      ["disable, where TLS is a must", url("sslmode=disable", "sealed"), REFUSED],
      ["allow", url("sslmode=allow"), PLAIN],
      ["allow, where TLS is a must", url("sslmode=allow", "sealed"), TLS],
      ["prefer, where TLS is forbidden", url("sslmode=prefer", "bare"), PLAIN],
      ["prefer, with the wrong root", url(`sslmode=prefer&${wrongRoot}`), PLAIN],
      ["require", url("sslmode=require"), TLS],
      ["require, of a server without TLS", `${noTls}?sslmode=require`, REFUSED],
      ["require, with the wrong root", url(`sslmode=require&${wrongRoot}`), REFUSED],
      ["require, with the wrong root in ~/.postgresql", url("sslmode=require"), REFUSED, { HOME: file("home") }],
      ["verify-ca, under another name", url(`sslmode=verify-ca&${root}`), TLS],
      ["verify-ca, with the wrong root", url(`sslmode=verify-ca&${wrongRoot}`), REFUSED],
      ["verify-ca, with no root", url("sslmode=verify-ca"), REFUSED],
      ["verify-full", at("localhost", `?sslmode=verify-full&${root}`), TLS],
      ["verify-full, under another name", url(`sslmode=verify-full&${root}`), REFUSED],
      ["verify-full, with hostaddr", at("db.test", `?hostaddr=127.0.0.1&sslmode=verify-full&${root}`), TLS],
      ["system roots, which lack the server's", at("localhost", "?sslmode=verify-full&sslrootcert=system"), REFUSED],
      ["ssl=true", url("ssl=true"), TLS],
      ["a client certificate", holder("client.key"), /^holder/],
      ["a client key with a password", `${holder("locked.key")}&sslpassword=Secret%20key`, /^holder/],
      ["a client key with the wrong password", `${holder("locked.key")}&sslpassword=Secret`, REFUSED],
      ["no client certificate", url("", "holder"), REFUSED],
      ["channel binding", url("sslmode=require&channel_binding=require"), TLS],
      ["channel binding, without TLS", url("sslmode=disable&channel_binding=require"), REFUSED],
      ["channel binding, without a password", url("channel_binding=require", "island"), REFUSED],
      ["a wrong password", url("password=Secret"), REFUSED],
      ["no password", bare, REFUSED],
      ["+, # and ? in a password", `postgres://plus:Se+cret#?@127.0.0.1:${port}/db`, /^plus/],
      ["the same as a parameter", `postgres://127.0.0.1:${port}/db?user=plus&password=Se+cret#?`, /^plus/],
      ["a password file", `${bare}?passfile=${file("passwords")}`, /^u/],
      ["%20 and + in options", url("options=-c%20search_path%3Disland%20-c%20TimeZone%3DEtc/GMT+3"), /island.*GMT\+3/],
      ["escapes in the database's name", at("127.0.0.1").replace(/db$/, "a%20b+c%2Fd"), /a b\+c\/d/],
      ["no database", at("127.0.0.1").replace(/\/db$/, ""), /^u \| u/],
      ["a socket", `postgresql://u:${password}@/db?host=${postgres.folder}&port=${port}&sslmode=require`, /socket/],
      ["a socket as the host", at(encodeURIComponent(postgres.folder)), /socket/],
      ...(hasIpv6 ? [["IPv6", at("[::1]"), /::1/]] : []),
      [
        "two hosts",
        at(`127.0.0.1:${plain.port},127.0.0.1`, "?target_session_attrs=read-write", "island").replace(
          "/db",
          "/postgres",
        ),
        TLS,
      ],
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
          PGSSLMODE: "disable",
          PGOPTIONS: "-c search_path=island",
        },
      ],
      [
        "variables that it overrides",
        url("sslmode=require"),
        TLS,
        { PGSSLMODE: "disable", PGPASSWORD: "no", PGUSER: "no" },
      ],
      ["PGSSLMODE=require", url(), TLS, { PGSSLMODE: "require" }],
    ]) {
      it(`as psql reads it: ${name}`, () => withVariables(variables, () => assertSame(given, given, expected)));
    }

    for (const [name, given, libpqUrl, expected] of [
      ["sslmode=no-verify", url(`sslmode=no-verify&${wrongRoot}`), url("sslmode=require"), TLS],
      ["ssl=no-verify", url("ssl=no-verify"), url("sslmode=require"), TLS],
      ["ssl=0", url("ssl=0"), url("sslmode=disable"), PLAIN],
      ["uselibpqcompat", url("uselibpqcompat=true&sslmode=require"), url("sslmode=require"), TLS],
      ["a host's hints", url("pgbouncer=true&schema=public&connection_limit=1"), url(), TLS],
      ["+ for a space", url("options=-c+search_path%3Disland"), url("options=-c%20search_path%3Disland"), /island/],
      ["statement_timeout", url("statement_timeout=9000"), url("options=-c%20statement_timeout%3D9000"), /9s$/],
      ["a key that others may read", holder("exposed.key"), holder("client.key"), /^holder/],
      [
        "a bare @, % and space in a password",
        `postgres://odd:Secret@%zz x@127.0.0.1:${port}/db`,
        `postgres://odd:Secret%40%25zz%20x@127.0.0.1:${port}/db`,
        /^odd/,
      ],
    ]) {
      it(`as the pg package spells it: ${name}`, () => assertSame(given, libpqUrl, expected));
    }

    it("checks the certificate in full where the URL names a root and no sslmode", async () => {
      await assertSame(at("localhost", `?${root}`), at("localhost", `?sslmode=verify-full&${root}`), TLS);
      await assertSame(at("localhost", `?${wrongRoot}`), at("localhost", `?sslmode=verify-full&${wrongRoot}`), REFUSED);
    });

    it("trusts the machine's authorities for sslrootcert=system, and for verify-full with no root", async () => {
      const backUp = (database) =>
        cli(["backup", "copy"], { env: { ISLAND_DATABASE: database, SSL_CERT_FILE: file("server.crt") } });
      for (const query of ["?sslrootcert=system", "?sslmode=verify-full"])
        expect((await backUp(at("localhost", query))).stderr).to.equal("");
      expect((await backUp(url("sslrootcert=system"))).stderr).to.match(/does not match/);
    });

    it("means the same to doctor", async () => {
      const inspect = (given) => inspectDatabase(given, { chainId: 31337, escrow: zeroAddress });
      expect(await inspect(url("sslmode=require", "sealed"))).to.deep.equal({ engine: "PostgreSQL", unused: true });
      await expect(inspect(url(`sslmode=require&${wrongRoot}`))).to.be.rejectedWith(/self-signed/);
    });

    it("keeps both passwords off pg_dump's command line", async () => {
      const programs = tempFolder();
      const wrapper = `#!/bin/sh\necho "$@" > '${file("args")}'\nexec '${join(POSTGRES_PROGRAMS, "pg_dump")}' "$@"\n`;
      writeFileSync(join(programs, "pg_dump"), wrapper, { mode: 0o755 });
      const given = `${holder("locked.key")}&sslpassword=Secret%20key`;
      expect(await withVariables({ PATH: programs + delimiter + process.env.PATH }, () => byBackup(given))).to.equal(
        "db",
      );
      expect(readFileSync(file("args"), "utf8")).to.equal(`--format=custom --no-password --file=${file("backup")}\n`);
    });

    it("names a certificate's file that is missing, where libpq would go on unchecked", async () => {
      await expect(byStore(url(`sslmode=require&sslrootcert=${file("missing")}`))).to.be.rejectedWith(
        /sslrootcert.*ENOENT/,
      );
    });
  });
} else needsPostgres.skip("a PostgreSQL URL");

describe("a URL that cannot be read", () => {
  for (const [given, message] of [
    ["u:Secret/x@h/db", /ambiguous.*%2F/],
    ["u:12/Secret@h/db", /ambiguous.*%2F/],
    ["u:a@b/Secret@h/db", /ambiguous.*%2F/],
    ["u:Secret/db", /host or port is malformed/],
    ["u:Secret@::1/db", /IPv6 address goes in brackets/],
    ["u:Secret@h:99999/db", /port.*from 1 to 65535/],
    ["u:Secret%00@h/db", /%00/],
    ["u:Secret%E9@h/db", /not UTF-8/],
    ["h/db?password=a&Secret", /no "=".*%26/],
    ["h/db?password=a&Secret=b", /unknown parameter.*%26/],
    ["u:Secret@h/db?sslmod=require", /sslmod is unknown/],
    ["u:Secret@h/db?sslmode=Secret", /sslmode.*must be disable or/],
    ["u:Secret@h/db?dbname=other", /different databases/],
    ["u:Secret@h/db?service=main", /service.*not supported/],
    ["u:Secret@h/db?gssencmode=require", /gssencmode.*must be disable or prefer/],
    ["u:Secret@h/db?schema=island", /schema must be public/],
    ["u:Secret@h/db?connect_timeout=soon", /connect_timeout.*whole number/],
    ["u:Secret@h/db?sslrootcert=system&sslmode=require", /needs sslmode=verify-full/],
    ["u:Secret@h/db?sslnegotiation=direct&sslmode=prefer", /needs sslmode=require/],
    ["u:Secret@/db?host=a,b&port=1,2,3", /one port/],
  ]) {
    it(`refuses postgres://${given}, and repeats no password`, () => {
      expect(() => readTarget(`postgres://${given}`))
        .to.throw(message)
        .and.to.satisfy(hidesSecret);
    });
  }
});
