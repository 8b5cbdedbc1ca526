import { join } from "node:path";
import Database from "better-sqlite3";
import { expect } from "chai";
import { pino } from "pino";
import { Webhook } from "standardwebhooks";
import { privateKeyToAccount } from "viem/accounts";
import { startOracle } from "../../oracle/app/oracle.ts";
import { formatOf } from "../../oracle/feed/formats.ts";
import { approver, operator, players, referee, startChain } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, resultOf } from "../support/messages.ts";
import { serve, serveSettings, talkTo } from "../support/oracle.ts";
import { SECRET, startReceiver, TOKEN } from "../support/receiver.ts";
import { until } from "../support/wait.ts";

const WHOLE_GAME = ["opening", "open", "locking", "locked", "awaiting_approval", "settling", "settled"].map(
  (status) => `game.${status}`,
);

const chain = await startChain();
after(chain.stop);

/** An oracle in this process, which starts much sooner than `serve` does. */
async function run(webhook, database = join(tempFolder(), "oracle.sqlite"), options = {}) {
  const running = await startOracle({
    rpcUrls: [chain.url],
    escrow: chain.address,
    referees: [referee.address],
    operator: privateKeyToAccount(operator.privateKey),
    database,
    port: 0,
    webhook: webhook && { secret: SECRET, ...webhook },
    log: pino({ level: "silent" }),
    ...options,
  });
  let stopped;
  const oracle = { ...running, ...talkTo(chain, running.url), database, stop: () => (stopped ??= running.stop()) };
  afterTest(oracle.stop);
  await oracle.ready();
  if (webhook) await until(() => query(database, "select * from bookmark").length, "the notifier's first look");
  return oracle;
}

function query(database, sql) {
  const db = new Database(database);
  const statement = db.prepare(sql);
  const rows = statement.reader ? statement.all() : statement.run();
  db.close();
  return rows;
}

const drained = ({ database }) =>
  until(() => query(database, `select id from deliveries where "dueAt" is not null`).length === 0, "an empty outbox");

describe("webhooks", () => {
  it("tell each status in order, signed, retried across a restart, and with no secret in the log", async () => {
    const hook = await startReceiver();
    hook.answer = 302;
    const oracle = await serve(chain, {
      ISLAND_WEBHOOK_URL: hook.url.replace("//", "//me:p%40ss@"),
      ISLAND_WEBHOOK_SECRET: SECRET,
      ISLAND_PUBLIC_URL: "https://oracle.example/island/",
    });
    afterTest(oracle.kill);
    await until(() => query(oracle.env.ISLAND_DATABASE, "select * from bookmark").length);
    const { gameId } = await oracle.settledGame();
    await until(() => query(oracle.env.ISLAND_DATABASE, "select id from deliveries where code = 'settled'").length);
    await oracle.running.printed(/HTTP 302.*a webhook failed/);
    const { stdout, stderr } = await oracle.stop();
    for (const secret of [TOKEN, SECRET.slice(6), "p%40ss"]) expect(stdout + stderr).to.not.include(secret);
    expect(hook.tries[0].headers.authorization).to.equal(`Basic ${btoa("me:p@ss")}`);

    hook.answer = 204;
    await run(hook, oracle.env.ISLAND_DATABASE);
    const { data } = await hook.got(gameId, "game.settled");
    expect(hook.types(gameId)).to.deep.equal(WHOLE_GAME);
    expect(data.text).to.equal(`Game ${gameId} is settled: 2.70 USDC to ASH.`);
    expect(data.url).to.equal(`https://oracle.example/island/approve/${gameId}`);
    for (const { raw, headers, body, path } of hook.tries) {
      expect(new Webhook(SECRET).verify(raw, headers)).to.deep.equal(body);
      expect(path).to.equal(`/${TOKEN}`);
    }
    expect(new Set(hook.tries.map(({ headers }) => headers["webhook-id"])).size).to.equal(WHOLE_GAME.length);
  });

  it("lead to the approver's own machine, where the oracle's is not to be trusted", async () => {
    const hook = await startReceiver();
    const oracle = await run({ url: hook.url }, undefined, { approveElsewhere: true });
    const { gameId } = await oracle.settledGame();
    const { data } = await hook.got(gameId, "game.awaiting_approval");
    expect(data.text).to.include(`On the approver's machine, run "island-escrow approve ${gameId}"`);
    expect(data.url).to.equal(`${oracle.url}/games/${gameId}`);
    expect(JSON.stringify(hook.taken())).not.to.include("/approve");
  });

  it("hold up no settlement while the receiver hangs", async () => {
    const hook = await startReceiver();
    hook.answer = "hang";
    const oracle = await run(hook);
    await oracle.alert({ code: "test", cause: "1", text: "Hello." });
    await until(() => hook.tries.length);
    const { gameId } = await oracle.settledGame();
    expect((await chain.escrow.getGame(gameId)).status).to.equal(3n);
    expect(hook.taken()).to.deep.equal([]);
  });

  it("leave out history at a first sync, and later miss nothing that passed between two looks", async () => {
    const hook = await startReceiver();
    const silent = await run();
    const waiting = await silent.proposedGame();
    await silent.stop();
    const first = await run(hook, silent.database);
    await drained(first);
    expect(hook.taken().map(({ type, data }) => [type, data.gameId])).to.deep.equal([
      ["game.awaiting_approval", String(waiting.gameId)],
    ]);
    await first.stop();

    const unwatched = await run(undefined, silent.database);
    const { gameId, resultHash, seats, settlement } = waiting;
    await unwatched.accept(approver, "Rejection", { gameId, resultHash, reason: "Count again" });
    const revised = resultOf(gameId, seats, { revision: 2 });
    await unwatched.accept(referee, "Result", revised);
    await unwatched.accept(approver, "Settlement", {
      ...settlement,
      resultHash: digestOf(chain.domain, "Result", revised),
    });
    const whole = await unwatched.settledGame();
    await unwatched.stop();

    await run(hook, silent.database);
    await Promise.all([hook.got(gameId, "game.settled"), hook.got(whole.gameId, "game.settled")]);
    expect(hook.types(whole.gameId)).to.deep.equal(WHOLE_GAME);
    expect(hook.types(gameId)).to.deep.equal(["game.awaiting_approval", "game.rejected", ...WHOLE_GAME.slice(-3)]);
    expect(hook.about(gameId)[1].data.text).to.match(/"Count again"/);
  });

  it("go out once from two replicas on one database", async () => {
    const hook = await startReceiver();
    const one = await run(hook);
    const two = await serve(chain, {
      ISLAND_DATABASE: one.database,
      ISLAND_WEBHOOK_URL: hook.url,
      ISLAND_WEBHOOK_SECRET: SECRET,
    });
    afterTest(two.kill);
    const { gameId } = await two.settledGame();
    await hook.got(gameId, "game.settled");
    await drained(one);
    expect(hook.types(gameId)).to.deep.equal(WHOLE_GAME);
  });

  it("carry other code's alerts, once for each cause", async () => {
    const hook = await startReceiver();
    const oracle = await run(hook);
    for (const cause of ["monday", "monday", "tuesday"])
      await oracle.alert({ code: "low_gas", cause, text: "The operator is low on ETH." });
    await drained(oracle);
    expect(hook.taken().map(({ type, data }) => `${type} ${data.cause}`)).to.deep.equal([
      "alert.low_gas monday",
      "alert.low_gas tuesday",
    ]);
  });

  it("raise a game's problem, and tell of its return to open", async () => {
    const hook = await startReceiver();
    const oracle = await run(hook);
    const { gameId, seats } = await oracle.openGame();
    await chain.rpc("evm_setAutomine", false);
    await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
    await until(async () => (await chain.pending()).length);
    const data = chain.escrow.interface.encodeFunctionData("refund", [gameId]);
    const fee = "0x174876e800";
    await chain.rpc("eth_sendTransaction", {
      from: players[0].address,
      to: chain.address,
      data,
      gas: "0x40000",
      maxFeePerGas: fee,
      maxPriorityFeePerGas: fee,
    });
    await chain.rpc("evm_mine");
    await chain.rpc("evm_setAutomine", true);

    expect((await hook.got(gameId, "alert.problem")).data.text).to.match(new RegExp(players[0].address));
    await drained(oracle);
    expect(hook.types(gameId).filter((type) => type.startsWith("game."))).to.deep.equal([
      "game.opening",
      "game.open",
      "game.locking",
      "game.open",
    ]);
  });

  it("give Slack and Discord a message in which a name mentions nobody", async () => {
    const name = "<!channel> <@1> @everyone [x](https://a.example)\u202e\n";
    const sent = {};
    for (const format of ["slack", "discord"]) {
      const hook = await startReceiver();
      const oracle = await run({ url: hook.url, format });
      await oracle.alert({ code: "test", cause: "1", gameId: 7n, text: `Winner ${name}${"<".repeat(3000)}` });
      sent[format] = await until(() => hook.taken().find((body) => (body.text ?? body.content).startsWith("Winner")));
      expect(JSON.stringify(sent[format])).to.include(`${oracle.url}/approve/7`);
      await oracle.stop();
    }
    const { slack, discord } = sent;
    for (const shown of [slack.text, slack.blocks[0].text.text]) {
      expect(shown).to.not.match(/[<>\u202e\n]|@\w|https:\/\/a/);
      expect(shown.length).to.be.at.most(3000);
    }
    expect(discord.allowed_mentions).to.deep.equal({ parse: [] });
    expect(discord.content.split("\n")[0]).to.not.match(/(?<!\\)[<[]|\u202e|@\w|https:\/\/a/);
    expect(discord.content.length).to.be.at.most(2000);
  });

  it("go on for other games while the receiver hangs on one, whose own wait their turn", async () => {
    const hook = await startReceiver();
    hook.answer = ({ data }) => (data.gameId === "901" ? "hang" : 204);
    const oracle = await run(hook);
    const alert = (gameId, cause) => oracle.alert({ code: "test", cause, gameId, text: "Hello." });
    for (const cause of ["1", "2", "3"]) await Promise.all([alert(901n, cause), alert(902n, cause)]);
    await hook.got(902n, "alert.test", 3);
    expect(hook.about(902n).map(({ data }) => data.cause)).to.deep.equal(["1", "2", "3"]);
    const hung = query(oracle.database, `select tries, answer from deliveries where "gameId" = '901' order by id`);
    expect(hung).to.deep.equal([1, 0, 0].map((tries) => ({ tries, answer: null })));
  });

  for (const [status, inWords] of [
    [429, "until the date in a 429's Retry-After"],
    [410, "after a 410"],
  ]) {
    it(`stop for every game ${inWords}, and none is lost`, async () => {
      const hook = await startReceiver();
      const retryAt = new Date(Date.now() + 1_800_000);
      Object.assign(hook, { answer: status, headers: { "retry-after": retryAt.toUTCString() } });
      const oracle = await run(hook);
      const alert = (gameId) => oracle.alert({ code: "test", cause: "1", gameId, text: "Hello." });
      await alert(901n);
      const firstAnswered = `select "dueAt" from deliveries where answer is not null`;
      const { dueAt } = await until(() => query(oracle.database, firstAnswered)[0]);
      expect(dueAt).to.be.above(retryAt.getTime() - 1_000);

      hook.answer = 204;
      await alert(902n);
      // The courier looks as often as the news is queued, and an open game takes at least one such look.
      const { gameId } = await oracle.openGame([]);
      await until(() => query(oracle.database, `select 1 from deliveries where "gameId" = '${gameId}'`).length === 2);
      await oracle.stop();
      expect(hook.about(902n)).to.deep.equal([]);

      await run(hook, oracle.database);
      await Promise.all([hook.got(902n, "alert.test"), hook.got(gameId, "game.open")]);
    });
  }

  it("take their format from the URL's host", () => {
    // These are only parsed.
    const urls = [
      "hooks.slack.com/services/a",
      "discord.com/api/webhooks/1/a",
      "discord.com.example/a",
      "a.example/hooks.slack.com",
    ];
    expect(urls.map((url) => formatOf(`https://${url}`))).to.deep.equal(["slack", "discord", "standard", "standard"]);
  });

  it("alert once after an hour's wait, and once a day before the deadline", async () => {
    const hook = await startReceiver();
    const oracle = await run(hook);
    const { gameId } = await oracle.proposedGame();
    await hook.got(gameId, "game.awaiting_approval");
    expect(hook.types(gameId)).to.deep.equal(WHOLE_GAME.slice(0, 5));
    query(oracle.database, `update messages set "receivedAt" = "receivedAt" - 3600000`);
    await hook.got(gameId, "alert.approval_waiting");
    await chain.skip(6 * 86_400 + 60);
    await hook.got(gameId, "alert.deadline_near");
    await chain.skip(86_400);
    await hook.got(gameId, "game.expired");
    expect(hook.types(gameId).slice(5)).to.deep.equal([
      "alert.approval_waiting",
      "alert.deadline_near",
      "game.expired",
    ]);
  });

  it("need a sound secret, and the refusal repeats neither it nor the URL", async () => {
    const env = { ...serveSettings(chain), ISLAND_WEBHOOK_URL: (await startReceiver()).url };
    const [missing, weak] = await Promise.all([
      cli(["serve"], { env }),
      cli(["serve"], { env: { ...env, ISLAND_WEBHOOK_SECRET: "hunter22" } }),
    ]);
    expect([missing.code, weak.code]).to.deep.equal([2, 2]);
    expect(missing.stderr).to.match(/ISLAND_WEBHOOK_SECRET is not set/);
    expect(weak.stderr).to.match(/ISLAND_WEBHOOK_SECRET is not valid/);
    expect(missing.stderr + weak.stderr).to.not.match(new RegExp(`hunter22|${TOKEN}`));
  });
});
