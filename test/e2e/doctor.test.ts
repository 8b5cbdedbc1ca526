import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "chai";
import { keccak256, toQuantity } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { diagnose } from "../../oracle/doctor/diagnose.ts";
import { loadSettings } from "../../oracle/settings/settings.ts";
import { openStore } from "../../oracle/store/store.ts";
import { approver, operator, referee, startChain, stranger } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { onEachDatabase } from "../support/databases.ts";
import { embed } from "../support/embedded.ts";
import { emptyLogs, htmlPage, rangeCap } from "../support/faults.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { serveSettings } from "../support/oracle.ts";
import { POSTGRES_PASSWORD } from "../support/postgres.ts";
import { on, PROVIDER_KEY, rpcError, startProxy } from "../support/proxy.ts";
import { spyOn } from "../support/spies.ts";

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

async function provider(...faults) {
  const proxy = Object.assign(await startProxy(chain.url), { faults: [...faults, headAged(0)] });
  afterTest(proxy.stop);
  return proxy.url;
}

/** The checks by name, as "status: details". `failures` names those that failed. */
async function examine(changes = {}, ...faults) {
  const checks = await diagnose(
    loadSettings({
      network: chain.network,
      rpcUrl: await provider(...faults),
      escrow: chain.address,
      referees: referee.address,
      operatorKey: operator.privateKey,
      database: join(tempFolder(), "oracle.sqlite"),
      ...changes,
    }),
  );
  for (const secret of [PROVIDER_KEY, POSTGRES_PASSWORD, operator.privateKey.slice(2), approver.privateKey.slice(2)])
    expect(JSON.stringify(checks)).to.not.include(secret);
  return {
    ...Object.fromEntries(checks.map(({ name, status, details }) => [name, `${status}: ${details.join(" ")}`])),
    failures: checks.filter(({ status }) => status === "failed").map(({ name }) => name),
  };
}

function assertFails(found, name, advice) {
  expect(found.failures, JSON.stringify(found)).to.deep.equal([name]);
  expect(found[name]).to.match(advice);
}

describe("doctor", () => {
  it("passes a sound machine, creates no database, and exits with 1 on a failure", async () => {
    const env = { ...serveSettings(chain), ISLAND_RPC_URL: await provider() };
    const { code, stdout } = await cli(["doctor", "--json"], { env });
    const names = ["settings", "chain id", "clock", "lag", "log cap", "bytecode", "token", "logs", "keys", "gas"];
    expect(JSON.parse(stdout).checks.map(({ name, status }) => [name, status])).to.deep.equal(
      [...names, "database"].map((name) => [name, "passed"]),
    );
    expect([code, readdirSync(dirname(env.ISLAND_DATABASE))]).to.deep.equal([0, []]);

    const failing = await cli(["doctor", "--low-gas-eth", "1000"], { env });
    expect(failing.stdout).to.match(/FAILED +gas +The operator has 100 ETH\. Send 0x\w+ ETH on base-sepolia/);
    expect(failing.code).to.equal(1);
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
    it(`finds ${what}`, async () => assertFails(await examine(changes, ...faults), name, advice));

  for (const [seconds, word] of [
    [600, "ahead of"],
    [-600, "behind"],
  ]) {
    it(`tells a clock ${word} the provider's from lag`, async () => {
      spyOn(Date, "now", () => realNow() + seconds * 1000);
      assertFails(await examine(), "clock", new RegExp(`is \\d{3} s ${word} .*NTP`));
    });
  }

  it("measures the log cap, and fails only where no range will do", async () => {
    for (const [cap, style, measured] of [
      [500, "base", 500],
      [7, "quicknode", 7],
      [150, "unexplained", 100],
    ]) {
      const found = await examine({}, rangeCap(cap, style));
      expect(found["log cap"]).to.match(
        new RegExp(`^passed: It searches ${measured} blocks in one call, and refuses more`),
      );
    }
    assertFails(await examine({}, on("eth_getLogs", refusal)), "log cap", /even for one block/);
  });

  it("checks each RPC URL alone", async () => {
    const rpcUrl = [await provider(), await provider(headAged(60))].join();
    assertFails(await examine({ rpcUrl }), "lag (RPC URL 2)", /old/);
  });

  it("passes a read-only index", async () => {
    const found = await examine({ operatorKey: "", referees: "" });
    expect(found.failures).to.deep.equal([]);
    expect(found.keys).to.match(/^skipped: .*read-only/);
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

    async function examineUntouched(database) {
      const before = await stateOf(database);
      const found = await examine({ database });
      expect(await stateOf(database)).to.deep.equal(before);
      return found;
    }

    it("changes nothing in one that is new, used, another escrow's or a newer release's", async () => {
      if (postgres)
        await postgres.query("alter system set autovacuum = off").then(() => postgres.query("select pg_reload_conf()"));
      const database = await newDatabase();
      expect((await examineUntouched(database)).database).to.match(/^passed: .*not used yet/);
      await (await openStore(database, deployment)).close();
      expect((await examineUntouched(database)).database).to.match(/^passed: .* at schema \d, with 0 messages/);
      await execute(database, `update deployment set escrow = '${stranger.address}'`);
      assertFails(await examineUntouched(database), "database", /another escrow.*a new one/);
      await execute(database, "insert into migrations values (999)");
      assertFails(await examineUntouched(database), "database", /newer release.*Upgrade/);
    });

    if (postgres) {
      it("finds a database that is not there, and a user who may not create tables", async () => {
        const database = await newDatabase();
        assertFails(await examine({ database: `${database}x` }), "database", /does not exist\. Check/);
        await execute(database, "create role guest login; revoke create on schema public from public");
        assertFails(await examine({ database: database.replace("island:", "guest:") }), "database", /Grant/);
      });
      return;
    }

    it("reads one that is being served, and leaves a crashed one's log as it is", async () => {
      const oracle = await embed(chain, { operator: privateKeyToAccount(operator.privateKey) });
      afterTest(oracle.stop);
      await oracle.accept(referee, "Open", { gameId: 1n, buyIn: 1_000_000n });
      const [{ database }, crashed] = [oracle.settings, await newDatabase()];
      expect((await examine({ database })).database).to.match(/with 1 message/);
      for (const suffix of ["", "-wal"]) copyFileSync(database + suffix, crashed + suffix);
      expect((await examineUntouched(crashed)).database).to.match(/with 1 message/);
    });

    it("finds a file that is damaged, or no database at all", async () => {
      const database = await newDatabase();
      await (await openStore(database, deployment)).close();
      writeFileSync(database, readFileSync(database).fill(0xff, 16_384, 20_480));
      assertFails(await examineUntouched(database), "database", /(damaged|malformed).*restore a backup/i);
      writeFileSync(database, "ISLAND_NETWORK=base\n".repeat(100));
      assertFails(await examineUntouched(database), "database", /not a database\. Point ISLAND_DATABASE/);
    });
  });
});
