import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, describe, it } from "node:test";
import Database from "better-sqlite3";
import { keccak256, toQuantity } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { loadSettings } from "../../oracle/app/settings.ts";
import { diagnose } from "../../oracle/cli/doctor.ts";
import { openStore } from "../../oracle/store/store.ts";
import { approver, operator, referee, startChain, stranger } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { emptyLogs, htmlPage, rangeCap } from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { serveSettings } from "../support/oracle.ts";
import { POSTGRES_PASSWORD } from "../support/postgres.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";

const chain = await startChain({ network: "base-sepolia" });
await chain.rpc("anvil_mine", 600, 0);
after(chain.stop);
const deployment = { chainId: chain.chainId, escrow: chain.address };
const realNow = Date.now;

/** Anvil mines only on demand, so the provider says how old its head is. */
const headAged = (seconds) =>
  on("eth_getBlockByNumber", async (call, next) => {
    const { result } = await next(call);
    return { result: { ...result, timestamp: toQuantity(Math.floor(realNow() / 1000) - seconds) } };
  });

async function provider(t, ...faults) {
  const proxy = Object.assign(await startProxy(chain.url), { faults: [...faults, headAged(0)] });
  t.after(proxy.stop);
  return proxy.url;
}

/** The checks by name, as "status: details". `failures` names those that failed. */
async function examine(t, changes = {}, ...faults) {
  const checks = await diagnose(
    loadSettings({
      network: chain.network,
      rpcUrl: await provider(t, ...faults),
      escrow: chain.address,
      referees: referee.address,
      operatorKey: operator.privateKey,
      database: join(tempFolder(), "oracle.sqlite"),
      ...changes,
    }),
  );
  for (const secret of [PROVIDER_KEY, POSTGRES_PASSWORD, operator.privateKey.slice(2), approver.privateKey.slice(2)])
    assert.ok(!JSON.stringify(checks).includes(secret));
  return {
    ...Object.fromEntries(checks.map(({ name, status, details }) => [name, `${status}: ${details.join(" ")}`])),
    failures: checks.filter(({ status }) => status === "failed").map(({ name }) => name),
  };
}

function assertFails(found, name, advice) {
  assert.deepEqual(found.failures, [name], JSON.stringify(found));
  assert.match(found[name], advice);
}

describe("doctor", () => {
  it("passes a sound machine, creates no database, and exits with 1 on a failure", async (t) => {
    const env = { ...serveSettings(chain), ISLAND_RPC_URL: await provider(t) };
    const { code, stdout } = await cli(["doctor", "--json"], { env });
    const names = ["settings", "chain id", "clock", "lag", "log cap", "bytecode", "token", "logs", "keys", "gas"];
    assert.deepEqual(
      JSON.parse(stdout).checks.map(({ name, status }) => [name, status]),
      [...names, "database"].map((name) => [name, "passed"]),
    );
    assert.deepEqual([code, readdirSync(dirname(env.ISLAND_DATABASE))], [0, []]);

    const failing = await cli(["doctor", "--low-gas-eth", "1000"], { env });
    assert.match(failing.stdout, /FAILED +gas +The operator has 100 ETH\. Send 0x\w+ ETH on base-sepolia/);
    assert.equal(failing.code, 1);
  });

  const refusal = () => rpcError(-32601, "not on this plan");
  const noPinning = on("eth_call", (call, next) => (call.params[1]?.blockHash ? refusal() : next(call)));
  for (const [what, name, advice, changes, ...faults] of [
    ["another chain", "chain id", /serves chain 84532, but base is chain 8453\. Correct/, { network: "base" }],
    ["a rejected API key", "chain id", /HTTP 401\. Check ISLAND_RPC_URL/, {}, htmlPage(401)],
    ["a provider that lags", "lag", /is \d\d s old.*another provider/, {}, headAged(60)],
    ["a provider with no old logs", "logs", /left it out.*another provider/, {}, emptyLogs],
    ["a provider that cannot pin a call", "logs", /EIP-1898/, {}, noPinning],
    ["no contract", "bytecode", /no contract at.*Set ISLAND_ESCROW/, { escrow: stranger.address }],
    ["another contract", "bytecode", /no released IslandEscrow/, { escrow: chain.token }],
    [
      "another operator's key",
      "keys",
      new RegExp(`operator is ${operator.address}`),
      { operatorKey: stranger.privateKey },
    ],
    ["the approver's key", "keys", /ISLAND_APPROVER_KEY holds/, { approverKey: approver.privateKey }],
    [
      "the approver's key as the operator's",
      "keys",
      /OPERATOR_KEY holds the app/,
      { operatorKey: approver.privateKey },
    ],
    ["a ceiling below the price of gas", "gas", /Raise ISLAND_MAX_FEE_GWEI/, { maxFeeGwei: "0.000000001" }],
    ["no referee", "settings", /ISLAND_REFEREES is not set/, { referees: "" }],
    ["two bad settings", "settings", /--port is not valid.*--relay is not valid/, { port: "http", relay: "sure" }],
    ["a database in no folder", "database", /Create it/, { database: join(tempFolder(), "missing/db") }],
  ])
    it(`finds ${what}`, async (t) => assertFails(await examine(t, changes, ...faults), name, advice));

  for (const [seconds, word] of [
    [600, "ahead of"],
    [-600, "behind"],
  ]) {
    it(`tells a clock ${word} the provider's from lag`, async (t) => {
      t.mock.method(Date, "now", () => realNow() + seconds * 1000);
      assertFails(await examine(t), "clock", new RegExp(`is \\d{3} s ${word} .*NTP`));
    });
  }

  it("measures the log cap, and fails only where no range will do", async (t) => {
    for (const [cap, style, measured] of [
      [500, "base", 500],
      [7, "quicknode", 7],
      [150, "unexplained", 100],
    ]) {
      const found = await examine(t, {}, rangeCap(cap, style));
      assert.match(
        found["log cap"],
        new RegExp(`^passed: It searches ${measured} blocks in one call, and refuses more`),
      );
    }
    assertFails(await examine(t, {}, on("eth_getLogs", refusal)), "log cap", /even for one block/);
  });

  it("checks each RPC URL alone", async (t) => {
    const rpcUrl = [await provider(t), await provider(t, headAged(60))].join();
    assertFails(await examine(t, { rpcUrl }), "lag (RPC URL 2)", /old/);
  });

  it("passes a read-only index", async (t) => {
    const found = await examine(t, { operatorKey: "", referees: "" });
    assert.deepEqual(found.failures, []);
    assert.match(found.keys, /^skipped: .*read-only/);
  });
});

describe("doctor and the database", () => {
  onEachDatabase(({ newDatabase, postgres }) => {
    async function execute(database, statement) {
      if (postgres) return (await postgres.query(statement, database)).rows;
      new Database(database).exec(statement).close();
    }
    const filesOf = (file) =>
      readdirSync(dirname(file)).flatMap((name) =>
        name.endsWith("-shm") ? [] : [[name, keccak256(readFileSync(join(dirname(file), name)))]],
      );
    /** PostgreSQL gives a number to each transaction that writes. */
    const stateOf = async (database) =>
      postgres ? execute(database, "select pg_snapshot_xmax(pg_current_snapshot())") : filesOf(database);

    async function examineUntouched(t, database) {
      const before = await stateOf(database);
      const found = await examine(t, { database });
      assert.deepEqual(await stateOf(database), before);
      return found;
    }

    it("changes nothing in one that is new, used, another escrow's or a newer release's", async (t) => {
      if (postgres)
        await postgres.query("alter system set autovacuum = off").then(() => postgres.query("select pg_reload_conf()"));
      const database = await newDatabase();
      assert.match((await examineUntouched(t, database)).database, /^passed: .*not used yet/);
      await (await openStore(database, deployment)).close();
      assert.match((await examineUntouched(t, database)).database, /^passed: .* at schema \d, with 0 messages/);
      await execute(database, `update deployment set escrow = '${stranger.address}'`);
      assertFails(await examineUntouched(t, database), "database", /another escrow.*a new one/);
      await execute(database, "insert into migrations values (999)");
      assertFails(await examineUntouched(t, database), "database", /newer release.*Upgrade/);
    });

    if (postgres) {
      it("finds a database that is not there, and a user who may not create tables", async (t) => {
        const database = await newDatabase();
        assertFails(await examine(t, { database: `${database}x` }), "database", /does not exist\. Check/);
        await execute(database, "create role guest login; revoke create on schema public from public");
        assertFails(await examine(t, { database: database.replace("island:", "guest:") }), "database", /Grant/);
      });
      return;
    }

    it("reads one that is being served, and leaves a crashed one's log as it is", async (t) => {
      const oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey) });
      t.after(oracle.stop);
      await oracle.accept(referee, "Open", { gameId: 1n, buyIn: 1_000_000n });
      const [{ database }, crashed] = [oracle.settings, await newDatabase()];
      assert.match((await examine(t, { database })).database, /with 1 message/);
      for (const suffix of ["", "-wal"]) copyFileSync(database + suffix, crashed + suffix);
      assert.match((await examineUntouched(t, crashed)).database, /with 1 message/);
    });

    it("finds a file that is damaged, or no database at all", async (t) => {
      const database = await newDatabase();
      await (await openStore(database, deployment)).close();
      writeFileSync(database, readFileSync(database).fill(0xff, 16_384, 20_480));
      assertFails(await examineUntouched(t, database), "database", /(damaged|malformed).*restore a backup/i);
      writeFileSync(database, "ISLAND_NETWORK=base\n".repeat(100));
      assertFails(await examineUntouched(t, database), "database", /not a database\. Point ISLAND_DATABASE/);
    });
  });
});
