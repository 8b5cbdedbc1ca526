// What the operator can do to a referee that is running.
import { expect } from "chai";
import { ROOT } from "../../test/support/files.ts";
import { start } from "../../test/support/processes.ts";
import { sleep, until } from "../../test/support/wait.ts";
import { BUY_IN, STARTING_BALANCE } from "../practice/cast.ts";
import { inboxOf } from "../src/game/handles.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../src/game/time.ts";
import { MOST_BALLOTS } from "../src/service/moves.ts";
import { joinWith, overHttp } from "./support/agents.ts";
import { deskOf } from "./support/desk.ts";
import { ballot, message } from "./support/paper.ts";
import { startIsland, startWorld } from "./support/world.ts";

const world = await startWorld(undefined, { relay: {} });
after(world.stop);

const LOBBY = {
  formats: ["standard"],
  tables: 1,
  firstId: 1n,
  buyIns: { standard: BUY_IN, quick: BUY_IN },
  signedBallots: "optional",
  joinProof: "optional",
};
const pass = ({ clock }, ms) => clock.skipTo(clock.now() + ms);
const hasAllBack = ({ wallet }) => until(async () => (await world.node.balanceOf(wallet)) === STARTING_BALANCE);
const tablesOf = async (island) => (await overHttp(island.url)("list_tables")).tables;

async function openIsland(options) {
  const island = await startIsland(world, options);
  return [island, deskOf(island), String(island.gameId)];
}

/** The referee's lobby opens the table, and the island's players go to that one. */
async function openLobby(options) {
  const island = await startIsland(world, { lobby: LOBBY, resumed: 0n, ...options });
  const [{ gameId }] = await until(async () => (await tablesOf(island))[0] && tablesOf(island));
  return [island, deskOf(island), BigInt(gameId)];
}

it("status shows who has not moved, as text and as JSON, through the command line", async () => {
  const [island, , game] = await openIsland();
  const [ash] = await island.begin("ash", "elm");
  await ash.send(ballot("BOT1"));
  await island.lettersSent();
  const env = { REFEREE_DATABASE: island.options.database };
  const run = (...args) => start(process.execPath, [`${ROOT}/referee/bin/island-referee.js`, ...args], { env }).done;

  const { tables, mail, alerts } = JSON.parse((await run("status", "--json")).stdout);
  expect(tables[0]).to.deep.include({ gameId: game, phase: "playing", stage: "1", pass: 1, awaited: ["ELM"] });
  expect([mail.waiting, alerts]).to.deep.equal([0, []]);
  expect((await run("hold", game, "--reason", "A dispute")).code).to.equal(0);
  expect((await run("status")).stdout)
    .to.include("Not heard from: ELM.")
    .and.include("holds the game: A dispute");
  expect(await run("hold", "99999", "--reason", "x")).to.include({
    code: 1,
    stderr: "This referee has no game 99999.\n",
  });
});

it("a pause takes no new players and withdraws the empty table, outlives a restart, and ends", async () => {
  const [island, desk, id] = await openLobby();
  const [call, wallet] = [overHttp(island.url), await world.newWallet()];
  const early = await island.player("ash");
  await early.deposit(id);

  await desk("pause");
  expect((await call("prepare_join", { wallet: wallet.address })).error.code).to.equal("paused");
  expect((await call("start_practice")).error.code).to.equal("paused");
  await hasAllBack(early);
  await island.restart();
  expect(await (await island.get("/status.json")).json()).to.include({ isPaused: true });
  expect(island.store.live().filter(({ phase }) => phase === "filling" || phase === "opening")).to.deep.equal([]);

  await desk("resume");
  await until(async () => (await tablesOf(island)).length === 1);
});

it("a table that has a player goes on through a pause, and takes nobody else", async () => {
  const [island, desk] = await openIsland();
  const ash = await (await island.player("ash")).sit();
  expect((await desk("pause")).gamesLeft).to.equal(1);
  const elm = await island.player("elm");
  await elm.deposit();
  await elm.sendJoin();
  expect((await elm.gets(/no seat/)).text).to.include("takes no new players");
  await island.closeWindow();
  await Promise.all([ash.gets(/begins|start/i), hasAllBack(elm)]);
});

it("with no table wanted, the one that was open is withdrawn", async () => {
  const [island, , id] = await openLobby();
  await island.restart({ lobby: { ...LOBBY, tables: 0 } });
  await world.oracle.waitFor(id, "cancelled");
  expect(await tablesOf(island)).to.deep.equal([]);
});

it("a new buy-in replaces an empty table, leaves one with a player, and yields to a later setting", async () => {
  const [island, desk, id] = await openLobby();
  const prices = async () => (await tablesOf(island)).map(({ buyIn }) => buyIn).join();
  await expect(desk("buy-in", { usdc: "1,5" })).to.be.rejectedWith(/1,5|amount/);
  await expect(desk("buy-in", { usdc: "99999999" })).to.be.rejectedWith(/opens games only from/);
  await desk("buy-in", { usdc: "2.50" });
  await until(async () => (await prices()) === "2500000");
  await world.oracle.waitFor(id, "cancelled");

  await island.restart({ lobby: { ...LOBBY, buyIns: { standard: 3_000_000n, quick: BUY_IN } } });
  await until(async () => (await prices()) === "3000000");
  const seat = await joinWith(overHttp(island.url), await world.newWallet());
  await desk("buy-in", { usdc: "4" });
  await until(async () => (await seat.wait(0.2)).seats.length === 1);
  pass(island, 5_000);
  expect(await prices()).to.equal("3000000");
});

it("a limit from the desk does not come back with the setting that it had replaced", async () => {
  const [island, desk] = await openIsland({ hostAccount: await world.newWallet(), hostLimit: BUY_IN });
  const limit = () => island.store.controls.amount("host limit", island.options.hostLimit);
  await desk("host-limit", { usdc: "100" });
  await island.restart();
  expect(limit()).to.equal(100_000_000n);
  await island.restart({ hostLimit: 2n * BUY_IN });
  await island.restart({ hostLimit: BUY_IN });
  expect(limit()).to.equal(BUY_IN);
});

describe("a game that the operator holds", () => {
  it("says so, closes no turn, outlives a restart, and goes on with a whole turn", async () => {
    const [island, desk, game] = await openIsland();
    const [ash] = await island.begin("ash");
    await desk("hold", { game, reason: "We are looking into a report." });
    expect((await ash.gets(/is held/)).text).to.include("We are looking into a report.");
    await island.restart({ downMs: HOUR_MS });
    await ash.send(ballot("BOT1"));
    expect(await island.status()).to.include({ isHeld: true, pass: 1, countdown: null });
    expect((await island.status()).whyHeld).to.include("We are looking into a report.");

    await desk("unhold", { game });
    expect(island.game().dueAt - island.clock.now()).to.be.at.least(14 * MINUTE_MS);
    await until(() => ash.inbox.at(-1).text.includes("The referee was interrupted"));
    await island.step();
    expect(island.game().turn.pass).to.equal(2);
    await expect(desk("unhold", { game })).to.be.rejectedWith(/do not hold/);
  });

  it("still makes up for an outage that began before the hold", async () => {
    const [island, desk, game] = await openIsland();
    await island.begin("ash");
    await island.lettersSent();
    island.health.fail("process", HOUR_MS);
    await desk("hold", { game, reason: "Wait." });
    island.health.mend("process");
    await desk("unhold", { game });
    // A server that was turned away for an hour may wait as long again.
    expect(island.game().dueAt - island.clock.now()).to.be.above(HOUR_MS);
  });

  it("keeps its new deadline where the hold came and went while the turn was being closed", async () => {
    const [island, desk, game] = await openIsland();
    await island.begin("ash");
    const { mail } = island.options;
    const gate = {};
    async function resolver(name, type) {
      gate.asked?.resolve();
      await gate.opened?.promise;
      return mail.smtp.resolver(name, type);
    }
    await island.restart({ mail: { ...mail, smtp: { ...mail.smtp, resolver } } });
    await until(() => island.game().turn.heldMs > 0);
    await island.lettersSent();

    Object.assign(gate, { asked: Promise.withResolvers(), opened: Promise.withResolvers() });
    island.clock.skipTo(island.game().dueAt);
    await gate.asked.promise;
    await desk("hold", { game, reason: "Wait." });
    await desk("unhold", { game });
    gate.opened.resolve();
    await sleep(1_500);
    expect(island.game().turn.pass).to.equal(1);
  });

  it("takes no more ballots by mail than a replay reads", async () => {
    const [island, desk, game] = await openIsland();
    const [ash] = await island.begin("ash");
    await desk("hold", { game, reason: "Wait." });
    await island.store.update(island.gameId, ({ ballots }) => {
      ballots.push(...Array(MOST_BALLOTS - 1).fill({ stage: "1", pass: 1, voter: "ASH", target: "BOT1", at: 0 }));
      return [];
    });
    await ash.send(ballot("BOT2"));
    await ash.send(ballot("BOT3"));
    await until(() => ash.inbox.some(({ text }) => text.includes("Your last one stands")));
    expect(island.game().ballots.at(-1).target).to.equal("BOT2");
  });

  it("is called off at the limit, like any other", async () => {
    const [island, desk, game] = await openIsland();
    const [ash] = await island.begin("ash");
    await desk("hold", { game, reason: "Wait." });
    pass(island, 13 * HOUR_MS);
    expect((await ash.gets(/called off/)).text).to.include("held for over 12 hours, last by the operator");
  });
});

it("a game is called off with a reason that its players are told, and all get 100% back", async () => {
  const [island, desk, game] = await openIsland();
  const [ash] = await island.begin("ash");
  for (const reason of ["", "x".repeat(201), "two\nlines"])
    await expect(desk("call-off", { game, reason })).to.be.rejectedWith(/The reason/);
  await desk("call-off", { game, reason: "The server is moving." });
  expect((await ash.gets(/called off/)).text).to.include("The operator has called the game off: The server is moving.");
  await world.approve(island.gameId);
  await hasAllBack(ash);
});

it("a rejected result shows its reason, and can be sent again or called off", async () => {
  const [island, desk, game] = await openIsland();
  const [ash] = await island.begin("ash");
  await island.playOut([ash], (_, __, choices) => ballot(choices[0]));
  async function reject(reason) {
    const { resultHash } = (await world.oracle.waitFor(island.gameId, "awaiting_approval")).proposal;
    await expect(desk("call-off", { game, reason: "No." })).to.be.rejectedWith(/Only after a rejection/);
    await expect(desk("resend", { game })).to.be.rejectedWith(/Only after a rejection/);
    await world.person.reject({ gameId: island.gameId, resultHash, reason });
    await until(async () => (await desk("status")).tables[0].rejection === reason);
  }

  await reject("No transcript.\u001b[2J");
  expect((await desk("status")).text).to.include("Rejected: No transcript.\\u{1b}[2J");
  const { resultHash } = await desk("resend", { game });
  expect((await world.oracle.game(island.gameId)).proposal).to.include({ revision: 2, resultHash });
  expect((await island.status()).resultHash).to.equal(resultHash);

  await reject("Still none.");
  await desk("call-off", { game, reason: "The approver does not believe it." });
  await ash.gets(/called off/);

  await reject("Why?");
  expect((await desk("status")).alerts.map(({ code }) => code)).to.include("result_rejected");
  await expect(desk("call-off", { game, reason: "Again." })).to.be.rejectedWith(/rejected the call-off.*resend/);
  await desk("resend", { game });
  await world.approve(island.gameId);
  await hasAllBack(ash);
});

it("a resend and a call-off after a rejection are seen through, where a restart cuts them short", async () => {
  const [island, desk, game] = await openIsland();
  const [ash] = await island.begin("ash");
  await island.playOut([ash], (_, __, choices) => ballot(choices[0]));
  const waiting = async () => (await world.oracle.waitFor(island.gameId, "awaiting_approval")).proposal;
  async function reject() {
    await world.person.reject({ gameId: island.gameId, resultHash: (await waiting()).resultHash, reason: "No." });
    await until(() => island.game().reason === "No.");
  }
  /** The referee saves only so many more changes of its games, and then starts again. */
  async function cutShort(saves, command, input) {
    const { store } = island;
    const update = store.update.bind(store);
    store.update = (...change) => (saves-- > 0 ? update(...change) : Promise.reject(new Error("A crash.")));
    await expect(desk(command, { game, ...input })).to.be.rejectedWith(/A crash/);
    await island.restart();
  }

  await reject();
  await cutShort(0, "resend");
  await until(() => island.game().reason === null);
  expect((await island.status()).resultHash).to.equal((await waiting()).resultHash);

  await reject();
  await cutShort(1, "call-off", { reason: "A dispute." });
  await ash.gets(/called off/);
  expect((await world.approve(island.gameId)).outcome).to.equal("void");
  await hasAllBack(ash);
});

it("the host loses no more in a day than its limit", async () => {
  const hostAccount = await world.newWallet();
  const [island, desk] = await openIsland({ hostAccount, hostLimit: BUY_IN });
  /** Gives whether the host has a seat at a new table. */
  async function hostSits(id) {
    const seat = await joinWith(overHttp(island.url), await world.newWallet(), { gameId: String(id) });
    await until(async () => (await seat.wait(0.2)).seats.length === 1);
    pass(island, 51 * MINUTE_MS);
    await until(() => [pass(island, 5_000), island.store.game(id).phase === "playing"][1], "the lock", 60_000);
    return island.store.game(id).seats.some(({ kind }) => kind === "host");
  }
  expect(await hostSits(island.gameId)).to.equal(true);
  expect(await hostSits(await island.open())).to.equal(false);
  expect((await desk("status")).alerts.map(({ code }) => code)).to.include("host_rests");
  expect(await desk("host-limit", { usdc: "2" })).to.include({ limit: "2000000", lost: "1000000" });
  expect(await hostSits(await island.open())).to.equal(true);
  expect(await world.node.balanceOf(hostAccount)).to.equal(STARTING_BALANCE - 2n * BUY_IN);

  await desk("call-off", { game: String(island.gameId), reason: "A test." });
  await world.approve(island.gameId);
  await until(async () => (await desk("host-limit", { usdc: "2" })).lost === "1000000");
  pass(island, DAY_MS);
  expect((await desk("host-limit", { usdc: "2" })).lost).to.equal("0");
});

describe("one inbox", () => {
  it("is behind every tag, letter case and Gmail dot", () => {
    expect(["Troll+1@X.test", "troll+a+b@x.test"].map(inboxOf)).to.deep.equal(["troll@x.test", "troll@x.test"]);
    expect(inboxOf("t.roll+1@googlemail.com")).to.equal("troll@gmail.com");
    expect(["t.roll@x.test", "+1@x.test"].map(inboxOf)).to.deep.equal(["t.roll@x.test", "+1@x.test"]);
  });

  it("takes one seat, and a ban takes that away and keeps it and a wallet out", async () => {
    const [island, desk] = await openIsland();
    const first = await (await island.player("troll+1")).sit();
    const second = await island.player("troll+2");
    await second.deposit();
    await second.sendJoin();
    expect((await second.gets(/no seat/)).text).to.include("troll@players.test has a place at this table");

    expect(await desk("ban", { who: "Troll+9@players.test" })).to.include({
      banned: "troll@players.test",
      dismissed: 1,
    });
    expect((await first.gets(/no seat/)).text).to.include("banned");
    await hasAllBack(first);
    await second.sendJoin();
    expect((await second.gets(/no seat/)).text).to.include("banned");

    const wallet = await world.newWallet();
    await desk("ban", { who: wallet.address });
    await expect(joinWith(overHttp(island.url), wallet)).to.be.rejectedWith(/"banned"/);
    await expect(desk("ban", { who: "troll" })).to.be.rejectedWith(/wallet's address or a mail address/);
    await desk("unban", { who: wallet.address });
    await joinWith(overHttp(island.url), wallet);
  });
});

it("the trace has each ballot that was kept, dropped or refused, and each letter, until it is pruned", async () => {
  const [island, desk, game] = await openIsland();
  const seat = await joinWith(overHttp(island.url), await world.newWallet(), { name: "Elm" });
  await until(async () => (await seat.wait(0.2)).seats.length === 1);
  const [ash] = await island.begin("ash");
  const turn = await ash.gets(/R1P1/);
  await ash.reply(turn, ballot("NOBODY") + message("ELM", "Hello \u001b[2J"));
  await ash.send("I vote for BOT2.");
  await expect(ash.send("x".repeat(600_000))).to.be.rejectedWith(/552/);
  const twin = await island.player("ash.at.home");
  await twin.reply(turn, ballot("BOT3"));
  await ash.reply(turn, ballot("BOT1"));
  const { id } = (await seat.next()).turn;
  await seat.move({ turn: id, vote: "BOT1" });
  await island.step();
  await ash.reply(turn, ballot("BOT4"));
  await seat.move({ turn: id, ballot: "BOT2" });
  await island.lettersSent();

  const { text, ballots } = await desk("trace", { game, player: "ash" });
  const inOrder = ["PING", "ASH is seated", "R1P1|Round 1", "NOBODY is not one of", "no block, JOIN or PONG", "552"];
  const rest = ["Kept: a ballot for BOT1", "R1P1, which is closed", "Your reply was not counted"];
  expect(text).to.match(new RegExp([...inOrder, ...rest].map((part) => `(${part})`).join("[^]*")));
  expect(text).to.not.include("\u001b").and.not.include("BOT3<<<");
  expect(ballots).to.deep.equal([{ stage: "1", target: "BOT1" }]);
  expect((await desk("trace", { game, player: twin.address })).text).to.include("answers no game that you are playing");

  const byApi = await desk("trace", { game, player: seat.wallet.address });
  expect(byApi.text).to.match(/A poll was given[^]*Unrecognized key[^]*which is closed[^]*Round 1: no ballot/);
  expect(byApi.text).to.not.include(seat.token);

  await desk("call-off", { game, reason: "A test." });
  await world.approve(island.gameId);
  await until(() => island.game().isDone);
  await island.lettersSent();
  expect((await desk("trace", { game, player: "ASH" })).text).to.include("Kept: a ballot for BOT1");
  pass(island, 31 * DAY_MS);
  await until(() =>
    desk("trace", { game, player: ash.address }).then(
      () => false,
      () => true,
    ),
  );
});

describe("a restart", () => {
  for (const [leftMinutes, downMs, least, most] of [
    [14, 20_000, 13.5, 14.1],
    [2, 20_000, 10, 11],
  ])
    it(`with ${leftMinutes} minutes left leaves about ${Math.round(least)}`, async () => {
      const [island] = await openIsland();
      await island.begin("ash");
      await island.lettersSent();
      const { dueAt } = island.game();
      island.clock.skipTo(dueAt - leftMinutes * MINUTE_MS);
      await island.restart({ downMs });
      await until(() => island.game().dueAt >= dueAt + downMs);
      expect((island.game().dueAt - island.clock.now()) / MINUTE_MS).to.be.within(least - 0.3, most);
    });
});
