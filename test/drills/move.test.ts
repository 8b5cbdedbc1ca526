import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import Database from "better-sqlite3";
import { expect } from "chai";
import { zeroAddress } from "viem";
import { moveToPostgres } from "../../oracle/store/move/move.ts";
import { openStore } from "../../oracle/store/store.ts";
import { approver, startChain } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { assertIndexIsWhole } from "../support/history.ts";
import { afterTest } from "../support/lifetime.ts";
import { startLine } from "../support/line.ts";
import { serve } from "../support/oracle.ts";
import { needsPostgres, POSTGRES_PASSWORD, startPostgres } from "../support/postgres.ts";
import { until } from "../support/wait.ts";

const deployment = { chainId: 31337, escrow: zeroAddress };
const bytesOf = (file) => [file, `${file}-wal`].map((path) => existsSync(path) && readFileSync(path));

async function newSource(statements = "") {
  const file = join(tempFolder(), "island-escrow.sqlite");
  await (await openStore(file, deployment)).close();
  new Database(file).exec(statements).close();
  return file;
}

const failure = (id, detail) => `insert into failures (id, "gameId", cause, code, detail, wallets, "failedAt")
  values (${id}, '1', 'cause', 'code', ${detail}, '[]', 1);`;

needsPostgres.describe("move", () => {
  let postgres;
  before(async () => (postgres = await startPostgres()));
  after(() => postgres.stop());
  const rowsOf = async (url, query) => (await postgres.query(query, url)).rows;
  const tablesOf = (url) => rowsOf(url, "select tablename from pg_tables where schemaname = 'public' order by 1");

  async function assertRefused(file, message, url, options) {
    url ??= await postgres.newDatabase();
    const before = [bytesOf(file), await tablesOf(url)];
    await expect(moveToPostgres(file, url, options)).to.be.rejectedLike({ message });
    expect([bytesOf(file), await tablesOf(url)]).to.deep.equal(before);
  }

  it("lets an oracle carry on mid-game, with a transaction in flight and webhooks pending", async () => {
    const chain = await startChain();
    afterTest(chain.stop);
    const hook = { isUp: false, taken: [] };
    const receiver = createServer(async (request, response) => {
      const { type } = await json(request);
      if (hook.isUp) hook.taken.push(type);
      response.writeHead(hook.isUp ? 204 : 503).end();
    });
    await once(receiver.listen(0, "127.0.0.1"), "listening");
    afterTest(() => receiver.close().closeAllConnections());
    const old = await serve(chain, {
      ISLAND_WEBHOOK_URL: `http://127.0.0.1:${receiver.address().port}/`,
      ISLAND_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
    });
    afterTest(old.kill);
    const { gameId, settlement } = await old.proposedGame();
    await chain.rpc("evm_setAutomine", false);
    await old.accept(approver, "Settlement", settlement);
    const inFlight = await until(async () => (await chain.pending())[0]);
    const { proposal } = await old.game(gameId);

    const [file, url] = [old.env.ISLAND_DATABASE, await postgres.newDatabase()];
    const move = () => cli(["move", "--from", file], { env: { ISLAND_DATABASE: url } });
    const early = await move();
    expect([early.code, await tablesOf(url)]).to.deep.equal([1, []]);
    expect(early.stderr).to.match(/Stop the oracle first.*Nothing was moved/);

    // A crash leaves the latest writes in the -wal file. The node forgets the transaction, so only the copy has it.
    await old.kill();
    await chain.rpc("anvil_dropAllTransactions");
    const before = bytesOf(file);
    expect(before[1].length).to.be.above(0);
    const { code, stdout, stderr } = await move();
    expect([code, stderr, bytesOf(file)]).to.deep.equal([0, "", before]);
    expect(stdout).to.match(/messages +4\n/);
    const pending = await rowsOf(
      url,
      `select body from deliveries where "dueAt" is not null and kind = 'status' order by id`,
    );
    expect(pending.length).to.be.at.least(3);
    const signed = await rowsOf(url, `select hash from attempts where nonce = ${Number(inFlight.nonce)}`);

    hook.isUp = true;
    await chain.rpc("evm_setAutomine", true);
    const moved = await serve(chain, { ...old.env, ISLAND_DATABASE: url });
    afterTest(moved.stop);
    expect((await moved.reach(gameId, "settled")).proposal).to.deep.equal(proposal);
    const receipts = await Promise.all(signed.map(({ hash }) => chain.rpc("eth_getTransactionReceipt", hash)));
    expect([receipts.filter(Boolean).length, await chain.operatorNonce()]).to.deep.equal([
      1,
      Number(inFlight.nonce) + 1,
    ]);
    await until(() => hook.taken.includes("game.settled"));
    const statuses = hook.taken.filter((type) => type.startsWith("game."));
    expect(statuses.slice(0, pending.length)).to.deep.equal(pending.map(({ body }) => JSON.parse(body).type));
    expect(new Set(statuses).size).to.equal(statuses.length);
    await moved.settledGame();
    await assertIndexIsWhole(chain, moved);
  });

  it("copies every table that the migrations make, value for value", async () => {
    const file = await newSource();
    const source = new Database(file).defaultSafeIntegers();
    const tables = source.prepare("select name from sqlite_schema where type = 'table'").pluck().all();
    const texts = ["", "'; --", "\\x00 \\N $1", "é🎲\r\n\t", "\uFEFF007", "null "];
    source.exec("begin");
    for (const table of tables.filter((name) => !["migrations", "deployment"].includes(name))) {
      const columns = source.pragma(`table_info(${table})`);
      const insert = source.prepare(`insert into ${table} values (${columns.map(() => "?")})`);
      const valueOf = ({ type, notnull, pk }, i) => {
        if (!notnull && !pk && i % 5 === 0) return null;
        if (/text/i.test(type)) return texts[i % texts.length] + i;
        return /bigint/i.test(type) ? 2n ** 62n + BigInt(i) : BigInt(i);
      };
      for (let i = 0; i < 450; i++) insert.run(columns.map((column) => valueOf(column, i)));
    }
    source.exec("commit");
    const sorted = (rows) => rows.map((row) => JSON.stringify(Object.values(row).map((v) => v?.toString()))).sort();
    const expected = tables.map((table) => sorted(source.prepare(`select * from ${table}`).all()));
    source.close();

    const url = await postgres.newDatabase();
    const before = bytesOf(file);
    const env = { PGPASSWORD: POSTGRES_PASSWORD };
    const args = ["move", "--to", url.replace(`:${POSTGRES_PASSWORD}`, ""), "--json"];
    const { stdout } = await cli(args, { env, cwd: dirname(file) });
    expect(JSON.parse(stdout).tables).to.deep.equal(
      Object.fromEntries(tables.map((name, i) => [name, expected[i].length])),
    );
    for (const [i, table] of tables.entries())
      expect(sorted(await rowsOf(url, `select * from ${table}`)), table).to.deep.equal(expected[i]);
    expect(bytesOf(file)).to.deep.equal(before);
    await (await openStore(url, deployment)).close();
    await assertRefused(file, /is in use/, url);
  });

  it("moves a database that is larger than its memory", async () => {
    const file = await newSource(`with recursive n(i) as (select 1 union all select i + 1 from n where i < 6000)
      insert into bookmark select printf('%020000d', i) from n`);
    const env = { ISLAND_DATABASE: await postgres.newDatabase(), NODE_OPTIONS: "--max-old-space-size=80" };
    expect((await cli(["move", "--from", file], { env })).stdout).to.match(/bookmark +6,000/);
  });

  it("commits nothing of a copy that differs in one value", async () => {
    const url = await postgres.newDatabase();
    await postgres.query(
      `create function spoil() returns trigger language plpgsql as $$ begin new.detail = 'b'; return new; end $$;
       create function arm() returns event_trigger language plpgsql as $$ begin
         if to_regclass('failures') is not null then
           create or replace trigger spoil before insert on failures for each row execute function spoil();
         end if; end $$;
       create event trigger arm on ddl_command_end when tag in ('CREATE TABLE') execute function arm()`,
      url,
    );
    await assertRefused(await newSource(failure(1, "'a'")), /table failures differs.*Nothing was moved/, url);
  });

  it("names text that PostgreSQL cannot hold, and replaces it when asked, except in a signed message", async () => {
    const [nul, notUtf8] = ["'a' || char(0) || 'b'", "cast(x'61ff62' as text)"];
    for (const bad of [nul, notUtf8])
      await assertRefused(
        await newSource(failure(1, "'fine'") + failure(2, bad)),
        /Row 2 of failures\.detail.*--replace/,
      );

    const url = await postgres.newDatabase();
    const file = await newSource(failure(1, nul) + failure(2, notUtf8));
    const { stdout } = await cli(["move", "--database", file, "--to", url, "--replace-bad-text"]);
    expect(stdout).to.match(/Replaced bad text in 2 of failures\.detail/);
    expect(await rowsOf(url, "select distinct detail from failures")).to.deep.equal([{ detail: "a\uFFFDb" }]);

    const message = `insert into messages (id, "gameId", type, body, digest, signature, signer, "receivedAt")
      values (1, '1', 'Open', ${nul}, '', '', '', 1)`;
    await assertRefused(await newSource(message), /signed message/, undefined, { replaceBadText: true });
  });

  it("refuses a source that it cannot move whole", async () => {
    for (const [statements, message] of [
      ["create table notes (text)", /table notes is not as the oracle makes it/],
      ["alter table games add column note", /table games is not as/],
      ["drop table relays", /lost its table relays/],
      ["drop table migrations", /not an oracle's/],
      ["insert into migrations values (999)", /newer release/],
      [`update deployment set "chainId" = 'base'`, /bigint.*Nothing was moved/],
    ])
      await assertRefused(await newSource(statements), message);
    const file = await newSource();
    writeFileSync(file, readFileSync(file).fill(0xff, 16_384, 20_480));
    await assertRefused(file, /damaged/);
    writeFileSync(file, "ISLAND_NETWORK=base\n".repeat(100));
    await assertRefused(file, /not a SQLite database/);
  });

  it("refuses a source that is open, though idle, and lets one of two moves to a target win", async () => {
    const [file, url] = [await newSource(), await postgres.newDatabase()];
    const idle = await openStore(file, deployment);
    expect((await cli(["move", "--from", file, "--to", url])).stderr).to.match(/Stop the oracle first/);
    await idle.close();
    copyFileSync(file, `${file}2`);
    const results = await Promise.allSettled([file, `${file}2`].map((from) => moveToPostgres(from, url)));
    expect(results.map(({ status }) => status).sort()).to.deep.equal(["fulfilled", "rejected"]);
  });

  it("holds the source while it runs, and leaves nothing when its connection is lost halfway", async () => {
    const [file, url] = [await newSource(failure(1, "'a'")), await postgres.newDatabase()];
    const line = await startLine(url);
    line.dropAnswerTo = /insert into "failures"/;
    const refusal = expect(moveToPostgres(file, `${line.url}?query_timeout=5000`)).to.be.rejectedWith(
      /no answer in 5 s\. Nothing was moved/,
    );
    await until(() => !line.dropAnswerTo);
    const intruder = new Database(file, { timeout: 0 });
    expect(() => intruder.pragma("schema_version")).to.throw(/locked/);
    await refusal;
    intruder.close();
    expect(await tablesOf(url)).to.deep.equal([]);
  });

  it("says which database is missing", async () => {
    const url = await postgres.newDatabase();
    for (const [args, message] of [
      [["--from", await newSource()], /Give the postgres:\/\/ URL/],
      [["--to", url], /no SQLite file to move/],
    ]) {
      const { code, stderr } = await cli(["move", ...args]);
      expect([code, message.test(stderr)], stderr).to.deep.equal([2, true]);
    }
  });
});
