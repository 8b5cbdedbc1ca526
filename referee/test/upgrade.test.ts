// Today's referee on the database that release 8375ef9 left in mid-game, with that day's chain and oracle.
// test/support/write-8375ef9-fixtures.ts tells the story so far.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { checkVoteReceipt } from "island-escrow";
import { privateKeyToAccount } from "viem/accounts";
import { players } from "../../test/support/chain.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { fixturesOf, readFixture, restoreChain, restoreDatabase, unpack } from "../../test/support/release.ts";
import { until } from "../../test/support/wait.ts";
import { approverOf } from "../practice/cast.ts";
import { openPostOffice, PLAYERS_DOMAIN } from "../practice/post-office.ts";
import { currentStage, votersIn } from "../src/game/stages.ts";
import { MINUTE_MS } from "../src/game/time.ts";
import { ballot } from "./support/paper.ts";
import { startIsland, startWorld } from "./support/world.ts";

const FIXTURES = fixturesOf("8375ef9");
const STATUS = readFixture("status.json", FIXTURES);
const GAMES = { paid: 1n, playing: 2n, filling: 3n };
/** In the order of their wallets. The host has the next. */
const NAMES = ["ash", "elm", "fir", "oak", "birch"];
const accountOf = (i) => privateKeyToAccount(players[i].privateKey);

/** Starts all three, two minutes after the release stopped. */
async function upgrade() {
  const world = await startWorld(await restoreChain(FIXTURES), { database: restoreDatabase(0, FIXTURES) });
  const post = await openPostOffice();
  // The referee writes to them before the test can have made their mailboxes.
  for (const name of NAMES) post.mailboxes.set(`${name}@${PLAYERS_DOMAIN}`, () => Promise.reject(new Error("away")));
  const island = await startIsland(world, {
    post,
    database: unpack("referee.db", FIXTURES),
    resumed: GAMES.playing,
    now: Date.parse(STATUS.now) + 2 * MINUTE_MS,
    hostAccount: accountOf(NAMES.length),
    publicUrl: "https://island.example",
  });
  afterTest(world.stop);
  const cast = {};
  for (const [i, name] of NAMES.entries()) cast[name] = await island.player(name, accountOf(i));
  return { world, island, ...cast };
}

it("shows the same games, and the paid game's very transcript", async () => {
  const { island } = await upgrade();
  const { games } = await (await island.get("/status.json")).json();
  const withoutCountdown = (game) => ({ ...game, countdown: undefined });
  expect(games.map(withoutCountdown)).to.containSubset(STATUS.games.map(withoutCountdown));
  const transcript = await (await island.get(`/games/${GAMES.paid}/transcript.json`)).text();
  expect(transcript).to.equal(readFileSync(join(FIXTURES, "transcript.json"), "utf8"));
});

it("has the paid game in its archive, and replays that transcript of version 1", async () => {
  const { island, ash } = await upgrade();
  const { conclusion, winners, stages } = readFixture("transcript.json", FIXTURES);
  const read = async (path) => (await (await island.get(path)).text()).replaceAll("&#39;", "'");
  expect(await read("/games")).to.include(`${winners.join(" and ")} won`);
  expect(await read(`/players/${ash.wallet.address}`)).to.include(`games/${GAMES.paid}"`);
  const page = await read(`/games/${GAMES.paid}`);
  expect(page).to.include(conclusion).and.include("The money has arrived.");
  expect(page)
    .to.include(`data-moment="round-1-pass-1"`)
    .and.include(`data-stage="${stages.at(-1).stage}"`);

  await island.restart();
  expect(island.store.archive.standings.of(ash.wallet.address)).to.containSubset([{ games: 1 }]);
});

it("plays the game on to its payment, with the ballots, messages and letter that were on file", async () => {
  const { world, island, ash, elm, fir } = await upgrade();
  const [{ content: receipt }] = (await ash.gets(/The receipt/)).attachments;
  // ELM's server sends again a ballot that ELM has replaced since.
  await elm.send(undefined, { raw: readFileSync(join(FIXTURES, "replaced-reply.eml")) });

  // Nobody votes again in round 2. So the tally is that of the stored ballots.
  while (currentStage(island.game()).stage === "2") await island.step();
  expect((await fir.gets(/R2P3/)).text).to.include("| ELM: Agreed, HOST it is.");
  expect((await fir.gets(/R3P1/)).text).to.include("HOST 4, BOT1 1. HOST is ejected with the most votes.");

  while (island.game().phase === "playing") {
    const held = currentStage(island.game());
    const voters = island.game().turn?.pass === 1 ? votersIn(island.game(), held) : [];
    for (const [name, player] of Object.entries({ ASH: ash, ELM: elm, FIR: fir }))
      if (voters.includes(name)) await player.send(ballot(held.candidates.findLast((other) => other !== name)));
    await island.step();
  }

  const { proposal } = await world.oracle.waitFor(GAMES.playing, "awaiting_approval");
  const { stages } = await (await island.get(`/games/${GAMES.playing}/transcript.json`)).json();
  expect(stages[1].ballots.map(({ voter, target }) => `${voter} ${target}`)).to.deep.equal([
    "HOST BOT1",
    "BOT1 HOST",
    "FIR HOST",
    "ELM ASH",
    "ELM HOST",
    "ASH HOST",
  ]);
  expect(stages[1].messages.map(({ text }) => text)).to.deep.equal(["HOST is next.", "Agreed, HOST it is."]);
  const { outcome } = await checkVoteReceipt(world.deployment, JSON.parse(Buffer.from(receipt)), proposal.result);
  expect(outcome).to.equal("counted");

  const replaying = await approverOf(world.stack, island.url).review(GAMES.playing);
  expect([replaying.replay.outcome, ...replaying.warnings.map(({ code }) => code)]).to.deep.equal([
    "partial",
    "not_replayed",
  ]);
  expect((await world.approve(GAMES.playing)).warnings).to.deep.equal([]);
  await elm.gets(/You have won 3.60 USDC/);
  const { payouts } = await world.oracle.game(GAMES.playing);
  expect(payouts).to.containSubset([{ wallet: elm.wallet.address, amount: 3_600_000n }]);
});

it("seats the player whose PING was open, and locks that table with both its players", async () => {
  const { island, birch } = await upgrade();
  await birch.reply(await birch.gets(/^PING/), "PONG");
  await birch.gets(/You are seated/);

  const game = () => island.store.game(GAMES.filling);
  const { countdown } = STATUS.games.find(({ gameId }) => gameId === String(GAMES.filling));
  while (island.clock.now() < Date.parse(countdown.at) + 5 * MINUTE_MS) await island.step();
  await until(() => game().phase === "playing", "the lock");
  const seated = game().seats.filter(({ kind }) => kind === "player");
  expect(seated.map(({ name }) => name)).to.deep.equal(["OAK", "BIRCH"]);
});
