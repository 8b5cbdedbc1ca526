import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import Database from "better-sqlite3";
import { keccak256 } from "ethers";
import { escrowAbi, escrowBytecode } from "../../oracle/protocol/generated/escrow.ts";
import { approver, house, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { assertProblem, newGameId, serve, serveSettings, talkTo } from "../support/oracle.ts";
import { on, PROVIDER_KEY, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const chain = await startChain();
const proxy = await startProxy(chain.url);
after(() => {
  proxy.stop();
  return chain.stop();
});

const never = () => new Promise(() => {});

describe("an oracle that is killed", () => {
  it("right after each 202, finishes that work when it restarts", async (t) => {
    let oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url });
    t.after(() => oracle.stop());
    const { gameId, settlement } = await oracle.proposedGame();
    const [table, opened] = [await oracle.openGame(), newGameId()];
    const before = await chain.balanceOf(players[0]);

    for (const [wallet, type, message, status] of [
      [referee, "Open", { gameId: opened, buyIn: USDC }, "open"],
      [referee, "Roster", { gameId: table.gameId, revision: 1, seats: table.seats }, "locked"],
      [approver, "Settlement", settlement, "settled"],
    ]) {
      const nonce = await chain.operatorNonce();
      // The sender cannot get ahead of the kill.
      proxy.faults = [on("eth_estimateGas", never)];
      await oracle.accept(wallet, type, message);
      await oracle.kill();
      proxy.faults = [];
      assert.equal(await chain.operatorNonce(), nonce);

      oracle = await serve(chain, oracle.env);
      await oracle.reach(message.gameId, status);
      assert.equal(await chain.operatorNonce(), nonce + 1);
    }
    assert.equal((await oracle.game(gameId)).payouts[0].amount, "2700000");
    assert.equal(await chain.balanceOf(players[0]), before + 2_700_000n);
  });

  it("in the middle of a broadcast, sends the very same bytes again", async (t) => {
    let oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url });
    t.after(() => oracle.stop());
    const { gameId, settlement } = await oracle.proposedGame();
    proxy.calls = [];
    proxy.faults = [on("eth_sendRawTransaction", never)];
    await oracle.accept(approver, "Settlement", settlement);
    const { params } = await until(() => proxy.callsTo("eth_sendRawTransaction")[0]);
    await oracle.kill();
    proxy.faults = [];
    // A transaction signed anew would have other fees, and so another hash.
    await chain.rpc("anvil_mine", 5);

    oracle = await serve(chain, oracle.env);
    assert.equal((await oracle.reach(gameId, "settled")).transactions[2].hash, keccak256(params[0]));
  });
});

describe("serve", () => {
  it("reports its deployment, and on SIGTERM closes its database and exits with 0", async () => {
    const oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url, ISLAND_LOG_LEVEL: "debug" });
    await oracle.settledGame();
    const { index, ...status } = (await oracle.get("/v1/status")).body;
    assert.partialDeepStrictEqual(status, {
      network: "local",
      chainId: "31337",
      escrow: chain.address,
      token: chain.token,
      feeRecipient: house.address,
      operator: operator.address,
      approver: approver.address,
      readOnly: false,
      relay: false,
      ready: true,
    });
    assert.equal(BigInt(index.activityCount), (await chain.escrow.activity()).count);
    assert.equal((await oracle.get("/healthz")).status, 200);

    const { code, stdout, stderr } = await oracle.stop();
    assert.deepEqual([code, stderr, existsSync(`${oracle.env.ISLAND_DATABASE}-wal`)], [0, "", false]);
    assert.equal(stdout.trim().split("\n").map(JSON.parse).at(-1).msg, "the oracle has stopped");
    assert.ok(!stdout.includes(PROVIDER_KEY) && !stdout.includes(operator.privateKey.slice(2)));
  });

  it("is not ready, and gives no verdict, until the index has caught up", async (t) => {
    const { promise: released, resolve: release } = Promise.withResolvers();
    proxy.faults = [on("eth_getLogs", (call, next) => released.then(() => next(call)))];
    const oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url }, { ready: false });
    t.after(oracle.stop);

    assert.equal((await oracle.get("/healthz")).status, 200);
    assertProblem(await oracle.get("/readyz"), 503, "chain_unavailable");
    const answer = await oracle.get(`/v1/deposits/${stranger.address}`);
    assertProblem(answer, 503, "chain_unavailable");
    assert.ok(Number(answer.headers.get("retry-after")) > 0);

    release();
    await oracle.ready();
    assert.equal((await oracle.verdict(stranger)).reason, "no_deposit");
  });

  it("without the contract's operator key, answers queries and refuses messages", async (t) => {
    const writer = await serve(chain);
    const [{ gameId }, settled] = [await writer.openGame(), await writer.settledGame()];
    await writer.stop();

    for (const settings of [
      { ISLAND_OPERATOR_KEY: "", ISLAND_REFEREES: "" },
      { ISLAND_OPERATOR_KEY: stranger.privateKey },
    ]) {
      const reader = await serve(chain, settings);
      t.after(reader.stop);
      assert.equal((await reader.get("/v1/status")).body.readOnly, true);
      assert.equal((await reader.verdict(players[0], `?gameId=${gameId}`)).ok, true);
      assert.deepEqual((await reader.game(settled.gameId)).transactions, settled.game.transactions);
      assertProblem(await reader.send(referee, "Cancel", { gameId, reason: "" }), 403, "read_only");
    }
  });

  it("takes a flag over the environment, and the environment over .env", async (t) => {
    const cwd = tempFolder();
    const file = { ...serveSettings(chain), ISLAND_MIN_BUY_IN: "3", ISLAND_MAX_BUY_IN: "30" };
    writeFileSync(
      join(cwd, ".env"),
      Object.entries(file)
        .map((pair) => pair.join("="))
        .join("\n"),
    );
    const running = startCli(["serve", "--min-buy-in", "1"], {
      cwd,
      env: { ISLAND_MIN_BUY_IN: "2", ISLAND_MAX_BUY_IN: "20" },
    });
    t.after(() => running.signal("SIGINT"));
    const { body } = await talkTo(chain, (await running.printed(/"url":"([^"]+)"/))[1]).get("/v1/status");
    assert.deepEqual([body.minBuyIn, body.maxBuyIn, body.escrow], ["1000000", "20000000", chain.address]);
  });
});

describe("serve refuses to start, names the cause and shows no secret", { concurrency: 2 }, () => {
  const refuses = (name, settings, code, message) =>
    it(name, async () => {
      const env = {
        ...serveSettings(chain),
        ISLAND_RPC_URL: proxy.url,
        ...(typeof settings === "function" ? await settings() : settings),
      };
      const ended = await cli(["serve"], { env });
      assert.match(ended.stderr, message);
      assert.equal(ended.code, code);
      for (const secret of [PROVIDER_KEY, operator.privateKey.slice(2, 60), approver.privateKey.slice(2)])
        assert.ok(!(ended.stdout + ended.stderr).includes(secret));
    });

  refuses("on a port that is taken", { ISLAND_PORT: new URL(proxy.url).port }, 1, /is in use.*set ISLAND_PORT/);
  refuses("with no escrow", { ISLAND_ESCROW: "" }, 2, /ISLAND_ESCROW is not set/);
  refuses(
    "with a key for an address",
    { ISLAND_ESCROW: operator.privateKey },
    2,
    /ISLAND_ESCROW is not valid.*40 hex digits/,
  );
  refuses(
    "with a key that is cut short",
    { ISLAND_OPERATOR_KEY: operator.privateKey.slice(0, -1) },
    2,
    /ISLAND_OPERATOR_KEY is not valid/,
  );
  refuses("with a URL that has no scheme", { ISLAND_RPC_URL: proxy.url.slice(7) }, 2, /ISLAND_RPC_URL is not valid/);
  refuses("with an operator but no referee", { ISLAND_REFEREES: "" }, 2, /ISLAND_REFEREES is not set/);
  refuses(
    "with limits the wrong way round",
    { ISLAND_MIN_BUY_IN: "5", ISLAND_MAX_BUY_IN: "1" },
    2,
    /ISLAND_MIN_BUY_IN is more/,
  );
  refuses("with the approver's key", { ISLAND_APPROVER_KEY: approver.privateKey }, 2, /ISLAND_APPROVER_KEY/);
  refuses(
    "with the approver's key as the operator's",
    { ISLAND_OPERATOR_KEY: approver.privateKey },
    1,
    /is the approver's/,
  );
  refuses("on another network", { ISLAND_NETWORK: "base" }, 1, /serves chain 31337, but base is chain 8453/);
  refuses("where there is no escrow", { ISLAND_ESCROW: stranger.address }, 1, /no IslandEscrow at/);
  refuses("where there is another contract", { ISLAND_ESCROW: chain.token }, 1, /no IslandEscrow at/);
  refuses(
    "with a database in no folder",
    { ISLAND_DATABASE: join(tempFolder(), "missing/db") },
    1,
    /database.*does not exist/,
  );

  async function usedDatabase() {
    const oracle = await serve(chain, { ISLAND_OPERATOR_KEY: "" });
    await oracle.stop();
    return oracle.env.ISLAND_DATABASE;
  }
  refuses(
    "with another escrow's database",
    async () => ({
      ISLAND_DATABASE: await usedDatabase(),
      ISLAND_ESCROW: await chain.deploy(
        escrowAbi,
        escrowBytecode,
        chain.token,
        house.address,
        operator.address,
        approver.address,
      ),
    }),
    1,
    new RegExp(`another escrow, ${chain.address}`),
  );
  refuses(
    "with a newer release's database",
    async () => {
      const file = await usedDatabase();
      new Database(file).exec("insert into migrations values (999)").close();
      return { ISLAND_DATABASE: file };
    },
    1,
    /schema 999, from a newer release/,
  );
});
