// Silence counts only when it is the player's. Each test is one fault, of the referee's or of a player's.
import { once } from "node:events";
import { connect } from "node:net";
import { expect } from "chai";
import { signVote } from "island-escrow";
import { createTransport } from "nodemailer";
import { afterTest } from "../../test/support/lifetime.ts";
import { sleep, until } from "../../test/support/wait.ts";
import { newContractWallet } from "../../test/support/wallets.ts";
import { NAMES, STARTING_BALANCE } from "../practice/cast.ts";
import { REFEREE_ADDRESS } from "../practice/post-office.ts";
import { ballotOnFile } from "../src/game/stages.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, TURN_MS } from "../src/game/time.ts";
import { MOST_CONNECTIONS } from "../src/mail/doorway.ts";
import { Refusal } from "../src/mail/refusal.ts";
import { MOST_MAILS_AT_ONCE } from "../src/service/sorting.ts";
import { ballot, message, signedBallot } from "./support/paper.ts";
import { at, startIsland, startWorld } from "./support/world.ts";

const world = await startWorld();
after(world.stop);

const pass = ({ clock }, ms) => clock.skipTo(clock.now() + ms);
const onFile = (island, name) => ballotOnFile(island.game(), "1", name)?.target;
const isHeld = async (island) => (await island.status()).isHeld;
const becomesHeld = (island) => until(() => isHeld(island), "the game to be held");
/** The referee tries its parts again every few seconds. */
const goesOn = (island) => until(async () => [pass(island, 10_000), !(await isHeld(island))][1], "the game to go on");
const warnings = ({ log }) => log.filter((line) => line.includes('"level":40')).join();

describe("a turn is held", () => {
  it("while the resolver fails, and then waits for the ballots that were put off", async () => {
    const island = await startIsland(world);
    const [ash, elm] = await island.begin("ash", "elm");
    await island.lettersSent();
    island.dns.failsFor = /./;
    const dated = (minute) => ({ date: new Date(at(`12:0${minute}`)) });
    await expect(ash.send(ballot("BOT1"), dated(1))).to.be.rejectedWith(/451 The referee's own DNS/);
    expect(warnings(island)).to.include("games are held: the referee's DNS did not answer");
    pass(island, 2 * HOUR_MS);
    expect(await island.status()).to.include({ isHeld: true, countdown: null, pass: 1 });

    island.dns.failsFor = undefined;
    await goesOn(island);
    expect((await elm.gets(/R1P1.*T15:[34]/)).text).to.include("The referee was interrupted");
    await island.lettersSent();
    // Postfix's longest pause. It then sends what it has kept in any order.
    pass(island, 72 * MINUTE_MS);
    await ash.send(ballot("BOT2"), dated(2));
    await ash.send(ballot("BOT1"), dated(1));
    await island.step();
    expect([island.game().turn.pass, onFile(island, "ASH")]).to.deep.equal([2, "BOT2"]);
  });

  it("where the resolver has failed and no mail has shown it", async () => {
    const island = await startIsland(world);
    await island.begin("ash");
    await island.lettersSent();
    island.dns.failsFor = /./;
    island.clock.skipTo(island.game().dueAt);
    await becomesHeld(island);
    expect(island.game().turn.pass).to.equal(1);
  });

  it("while the relay's quota is used up, and its letters then go out", async () => {
    const island = await startIsland(world);
    const ash = await (await island.player("ash")).sit();
    await island.closeWindow();
    await island.lettersSent();
    island.post.refusal = new Refusal(550, "5.4.5 Daily user sending limit exceeded.");
    await island.step();
    await until(() => warnings(island).includes("the relay takes no mail"));
    pass(island, 6 * MINUTE_MS);
    await becomesHeld(island);
    pass(island, 3 * HOUR_MS);
    expect(await isHeld(island)).to.equal(true);

    island.post.refusal = undefined;
    await goesOn(island);
    await ash.reply(await ash.gets(/R1P1.*T16:/), ballot("BOT1"));
    expect([island.game().turn.pass, onFile(island, "ASH")]).to.deep.equal([1, "BOT1"]);
  });

  it("where the relay says yes, and delivers nothing", async () => {
    const island = await startIsland(world);
    const [ash] = await island.begin("ash");
    await island.step();
    await until(() => island.store.life.read().echoedThrough);
    island.post.mailboxes.set(REFEREE_ADDRESS, async () => {});
    await island.lettersSent();
    island.clock.skipTo(island.game().dueAt - MINUTE_MS);
    await until(async () => [pass(island, 20_000), await isHeld(island)][1]);
    expect(warnings(island)).to.include("mail did not get through");

    island.post.routeTo(island.smtpPort);
    await goesOn(island);
    await until(() => ash.inbox.at(-1).text.includes("The referee was interrupted"));
    expect(island.game().turn.pass).to.equal(2);
  });

  it("where the relay refuses the referee's letter to itself, at the deadline", async () => {
    const island = await startIsland(world);
    await island.begin("ash");
    await island.step();
    await until(() => island.store.life.read().echoedThrough);
    await island.lettersSent();
    island.post.refusal = new Refusal(454, "4.7.0 Temporary failure");
    island.clock.skipTo(island.game().dueAt);
    await becomesHeld(island);
    expect(island.game().turn.pass).to.equal(2);
  });

  it("while every connection is taken", async () => {
    const island = await startIsland(world);
    await island.begin("ash");
    const sockets = Array.from({ length: MOST_CONNECTIONS.inAll + 1 }, (_, i) =>
      connect({ host: "127.0.0.1", port: island.smtpPort, localAddress: `127.0.0.${2 + (i % 50)}` }),
    );
    const hangUp = () => sockets.forEach((socket) => socket.destroy());
    afterTest(hangUp);
    await Promise.all(sockets.map((socket) => once(socket, "data")));
    await becomesHeld(island);
    hangUp();
    await goesOn(island);
    expect(island.game().turn.heldMs).to.be.above(0);
  });

  it("where a reply cannot be saved", async () => {
    const island = await startIsland(world);
    const [ash] = await island.begin("ash");
    island.store.update = () => Promise.reject(new Error("The disk is full."));
    await expect(ash.send(ballot("BOT1"))).to.be.rejectedWith(/451/);
    delete island.store.update;
    await island.step();
    expect(island.game().turn.pass).to.equal(1);
  });

  it("where the chain cannot be asked about a smart wallet's ballot, but not where that wallet alone fails", async () => {
    const { client } = world.stack.chain;
    let fails = () => false;
    const request = (call) => (fails(call) ? Promise.reject(new Error("no answer")) : client.request(call));
    const faulty = { ...client, request, getCode: () => request({ method: "eth_blockNumber" }) };
    const island = await startIsland(world, { chain: { ...world.stack.chain, client: faulty } });
    const safe = await newContractWallet(world.node);
    const ash = await (await island.player("ash", safe)).sit();
    await island.closeWindow();
    await island.step();
    const vote = { gameId: island.gameId, round: "1", choice: "BOT1", number: 1 };
    const move = signedBallot("BOT1", 1, await signVote(world.deployment, safe, vote));

    fails = ({ method }) => method === "eth_call";
    await expect(ash.send(move)).to.be.rejectedWith(/451/);
    expect(await isHeld(island)).to.equal(false);
    let blips = 1;
    fails = ({ method }) => method === "eth_call" && blips-- > 0;
    await ash.send(move);
    expect(onFile(island, "ASH"), "one failure is not yet the wallet's").to.equal("BOT1");

    fails = () => true;
    await expect(ash.send(move)).to.be.rejectedWith(/451/);
    expect(await isHeld(island)).to.equal(true);
  });
});

describe("a game is called off, and all get 100% back,", () => {
  async function expectRefunds(island, players, why) {
    for (const { gets } of players)
      expect((await gets(/is called off/)).text)
        .to.match(why)
        .and.include("no fee");
    const { announcement } = await until(async () => {
      const game = await world.oracle.game(island.gameId);
      return game.proposal && game.announcement.description.includes("called off") && game;
    });
    expect(announcement.description).to.match(why);
    expect((await world.approve(island.gameId)).outcome).to.equal("void");
    await island.reaches("cancelled");
    for (const { wallet } of players)
      await until(async () => (await world.node.balanceOf(wallet)) === STARTING_BALANCE);
  }

  it("where the relay answers 454 for 14 hours", async () => {
    const island = await startIsland(world);
    const players = [await (await island.player("ash")).sit(), await (await island.player("elm")).sit()];
    await island.closeWindow();
    await island.lettersSent();
    island.post.refusal = new Refusal(454, "4.7.0 Temporary failure");
    await island.step();
    pass(island, TURN_MS);
    await becomesHeld(island);
    pass(island, 14 * HOUR_MS);
    await island.reaches("over");

    island.post.refusal = undefined;
    pass(island, MINUTE_MS);
    await expectRefunds(island, players, /held for over 12 hours.*the referee's mail did not/);
    expect([island.game().turnNumber, island.game().phase], "it is never played on").to.deep.equal([1, "cancelled"]);
  });

  it("where the referee has been down for days", async () => {
    const island = await startIsland(world);
    const players = await island.begin("ash");
    await island.restart({ downMs: 3 * DAY_MS });
    await expectRefunds(island, players, /the referee was not running/);
  });

  it("where outages come to the limit together, with one that a restart has cut in two", async () => {
    const island = await startIsland(world);
    const players = await island.begin("ash");
    await island.restart({ downMs: 5 * HOUR_MS });
    await goesOn(island);
    await island.lettersSent();
    island.dns.failsFor = /./;
    await expect(players[0].send(ballot("BOT1"))).to.be.rejectedWith(/451/);
    pass(island, 4 * HOUR_MS);
    await becomesHeld(island);
    await island.restart({ downMs: 4 * HOUR_MS });
    await expectRefunds(island, players, /held for over 12 hours/);
  });

  it("even before its lock", async () => {
    const island = await startIsland(world);
    const ash = await (await island.player("ash")).sit();
    await island.restart({ downMs: 3 * DAY_MS });
    expect((await ash.gets(/is cancelled/)).text).to.include("held for over 12 hours");
    await until(async () => (await world.node.balanceOf(ash.wallet)) === STARTING_BALANCE);
  });
});

describe("the time to join stands still", () => {
  const FAULTS = {
    async "while the relay is down"(island, during) {
      island.post.refusal = new Refusal(454, "4.7.0 Temporary failure");
      await during();
      await until(() => warnings(island).includes("the relay takes no mail"));
      pass(island, 6 * MINUTE_MS);
      await becomesHeld(island);
      pass(island, 2 * HOUR_MS);
      island.post.refusal = undefined;
    },
    async "while the referee is down"(island, during) {
      await during();
      await until(() => island.log.filter((line) => line.includes('"event":"verified"')).length === 2);
      await island.restart({ downMs: 2 * HOUR_MS });
    },
  };
  for (const [what, fault] of Object.entries(FAULTS)) {
    it(what, async () => {
      const island = await startIsland(world);
      await (await island.player("ash")).sit();
      const [elm, fir] = [await island.player("elm"), await island.player("fir")];
      await elm.deposit();
      await fault(island, () => elm.sendJoin());
      await goesOn(island);

      await island.lettersSent();
      await fir.sit();
      pass(island, 12 * MINUTE_MS);
      await elm.send("PONG");
      await elm.gets(/You are seated/);
      expect(await island.status()).to.include({ phase: "filling", seatsOpen: 3 });
    });
  }
});

it("a stall of the referee's makes no reply late", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await island.lettersSent();
  island.clock.skipTo(island.game().dueAt - 1_000);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6_000);
  // The sender's server had been waiting for its answers all that time.
  await sleep(1_500);
  await ash.reply(await ash.gets(/R1P1/), ballot("BOT1"));
  await until(() => island.game().turn.pass === 2);
  expect([onFile(island, "ASH"), island.game().heldMs]).to.deep.equal(["BOT1", 0]);
});

it("a clock that jumps 30 days and back, or steps back, costs no turn and no ballot", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await island.lettersSent();
  island.clock.wrongByMs = 30 * DAY_MS;
  await ash.reply(await ash.gets(/R1P1.*2030-01-31/), ballot("BOT1"));
  island.clock.wrongByMs = 0;
  await until(() => island.game().dueAt < at("13:00"));
  await ash.send(ballot("BOT2"));
  island.clock.wrongByMs = -2 * MINUTE_MS;
  await ash.send(ballot("BOT3"));
  expect([island.game().turn.pass, onFile(island, "ASH")]).to.deep.equal([1, "BOT3"]);
});

it("a player who breaks their own mailbox and DNS, and forges bounces, holds nothing", async () => {
  const island = await startIsland(world);
  const players = [];
  for (const name of NAMES) players.push(await (await island.player(name)).sit());
  await island.reaches("playing");
  await island.lettersSent();
  const [loser, ...others] = players;
  island.post.mailboxes.delete(loser.address);
  island.dns.failsFor = /^players\.test$/;
  await island.step();
  await expect(loser.send(ballot("ELM"))).to.be.rejectedWith(/451 The DNS of your domain/);
  await loser.send("550 5.4.5 Daily user sending limit exceeded", { from: "MAILER-DAEMON@island.test" });
  island.dns.failsFor = undefined;

  await island.playOut(others, (_, __, choices) => ballot(choices[0]));
  expect(island.game()).to.include({ phase: "over", callOff: null, heldMs: 0 });
  expect(island.clock.now()).to.be.below(at("15:35"));
  expect(others.flatMap(({ inbox }) => inbox.map(({ text }) => text)).join()).to.not.include("interrupted");
  expect(warnings(island)).to.include("a letter has bounced").and.not.include("games are held");
});

it("an outage counts once, though a restart follows it, and a run of short ones counts for no more than it has lasted", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await island.lettersSent();
  island.health.fail("chain");
  pass(island, 7 * HOUR_MS);
  await until(() => island.game().heldMs > 0);
  await island.restart();
  await goesOn(island);
  await island.lettersSent();

  const letters = ash.inbox.length;
  for (let burst = 0; burst < 4; burst++) {
    [island.health.fail("listener"), island.health.mend("listener")];
    await until(async () => !(await isHeld(island)));
  }
  await island.lettersSent();
  expect(island.game().heldMs).to.be.within(7 * HOUR_MS, 7 * HOUR_MS + 2 * TURN_MS);
  expect(ash.inbox.length).to.be.at.most(letters + 1);
});

it("a rival's words that a filter stops do not silence a player", async () => {
  const island = await startIsland(world);
  const [ash, elm] = await island.begin("ash", "elm");
  const mailbox = island.post.mailboxes.get(elm.address);
  island.post.mailboxes.set(elm.address, async (raw) => String(raw).includes("CHEAP PILLS") || mailbox(raw));
  await ash.send(`${message("ELM", "CHEAP PILLS")}${ballot("ELM")}`);
  await island.step();
  await island.lettersSent();
  pass(island, 9 * MINUTE_MS);
  await elm.reply(await elm.gets(/R1P2/), ballot("ASH"));
  expect(onFile(island, "ELM")).to.equal("ASH");
  expect(ash.inbox.filter(({ subject }) => subject.includes("R1P2"))).to.have.length(1);
});

it("a turn waits for the mail that has come, but an address may have only a few under way", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await island.lettersSent();
  const { update } = island.store;
  const slow = Promise.withResolvers();
  island.store.update = (id, change, mail) =>
    Promise.resolve(mail && slow.promise).then(() => update.call(island.store, id, change, mail));
  const transport = createTransport({ host: "127.0.0.1", port: island.smtpPort });
  const mail = { from: ash.address, to: REFEREE_ADDRESS, text: ballot("BOT1") };
  const sending = Array.from({ length: MOST_MAILS_AT_ONCE + 1 }, () => transport.sendMail(mail));
  await expect(Promise.all(sending)).to.be.rejectedWith(/451 One address may have/);

  island.clock.skipTo(island.game().dueAt);
  await sleep(1_500);
  slow.resolve();
  await until(() => island.game().turn.pass === 2);
  expect(island.game().ballots.filter(({ voter, pass }) => voter === "ASH" && pass === 1)).to.have.length(
    MOST_MAILS_AT_ONCE,
  );
});
