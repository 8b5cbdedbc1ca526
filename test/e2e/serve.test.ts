import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "chai";
import { keccak256 } from "ethers";
import { escrowAbi, escrowBytecode } from "../../oracle/protocol/generated/escrow.ts";
import { approver, house, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { cli, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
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
  it("right after each 202, finishes that work when it restarts", async () => {
    let oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url });
    afterTest(() => oracle.stop());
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
      expect(await chain.operatorNonce()).to.equal(nonce);

      oracle = await serve(chain, oracle.env);
      await oracle.reach(message.gameId, status);
      expect(await chain.operatorNonce()).to.equal(nonce + 1);
    }
    expect((await oracle.game(gameId)).payouts[0].amount).to.equal("2700000");
    expect(await chain.balanceOf(players[0])).to.equal(before + 2_700_000n);
  });

  it("in the middle of a broadcast, sends the very same bytes again", async () => {
    let oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url });
    afterTest(() => oracle.stop());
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
    expect((await oracle.reach(gameId, "settled")).transactions[2].hash).to.equal(keccak256(params[0]));
  });
});

describe("serve", () => {
  it("reports its deployment, and on SIGTERM closes its database and exits with 0", async () => {
    const oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url, ISLAND_LOG_LEVEL: "debug" });
    await oracle.settledGame();
    const { index, ...status } = (await oracle.get("/v1/status")).body;
    expect(status).to.deep.include({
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
    expect(BigInt(index.activityCount)).to.equal((await chain.escrow.activity()).count);
    expect((await oracle.get("/healthz")).status).to.equal(200);

    const { code, stdout, stderr } = await oracle.stop();
    expect([code, stderr, existsSync(`${oracle.env.ISLAND_DATABASE}-wal`)]).to.deep.equal([0, "", false]);
    expect(stdout.trim().split("\n").map(JSON.parse).at(-1).msg).to.equal("the oracle has stopped");
    expect(!stdout.includes(PROVIDER_KEY) && !stdout.includes(operator.privateKey.slice(2))).to.be.ok;
  });

  it("is not ready, and gives no verdict, until the index has caught up", async () => {
    const { promise: released, resolve: release } = Promise.withResolvers();
    proxy.faults = [on("eth_getLogs", (call, next) => released.then(() => next(call)))];
    const oracle = await serve(chain, { ISLAND_RPC_URL: proxy.url }, { ready: false });
    afterTest(oracle.stop);

    expect((await oracle.get("/healthz")).status).to.equal(200);
    assertProblem(await oracle.get("/readyz"), 503, "chain_unavailable");
    const answer = await oracle.get(`/v1/deposits/${stranger.address}`);
    assertProblem(answer, 503, "chain_unavailable");
    expect(Number(answer.headers.get("retry-after"))).to.be.above(0);

    release();
    await oracle.ready();
    expect((await oracle.verdict(stranger)).reason).to.equal("no_deposit");
  });

  it("without the contract's operator key, answers queries and refuses messages", async () => {
    const writer = await serve(chain);
    const [{ gameId }, settled] = [await writer.openGame(), await writer.settledGame()];
    await writer.stop();

    for (const settings of [
      { ISLAND_OPERATOR_KEY: "", ISLAND_REFEREES: "" },
      { ISLAND_OPERATOR_KEY: stranger.privateKey },
    ]) {
      const reader = await serve(chain, settings);
      afterTest(reader.stop);
      expect((await reader.get("/v1/status")).body.readOnly).to.equal(true);
      expect((await reader.verdict(players[0], `?gameId=${gameId}`)).ok).to.equal(true);
      expect((await reader.game(settled.gameId)).transactions).to.deep.equal(settled.game.transactions);
      assertProblem(await reader.send(referee, "Cancel", { gameId, reason: "" }), 403, "read_only");
    }
  });

  it("takes a flag over the environment, and the environment over .env", async () => {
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
    afterTest(() => running.signal("SIGINT"));
    const { body } = await talkTo(chain, (await running.printed(/"url":"([^"]+)"/))[1]).get("/v1/status");
    expect([body.minBuyIn, body.maxBuyIn, body.escrow]).to.deep.equal(["1000000", "20000000", chain.address]);
  });
});

describe("serve refuses to start, names the cause and shows no secret", () => {
  const refuses = (name, settings, code, message) =>
    it(name, async () => {
      const env = {
        ...serveSettings(chain),
        ISLAND_RPC_URL: proxy.url,
        ...(typeof settings === "function" ? await settings() : settings),
      };
      const ended = await cli(["serve"], { env });
      expect(ended.stderr).to.match(message);
      expect(ended.code).to.equal(code);
      for (const secret of [PROVIDER_KEY, operator.privateKey.slice(2, 60), approver.privateKey.slice(2)])
        expect(ended.stdout + ended.stderr).to.not.include(secret);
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
