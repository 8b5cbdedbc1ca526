// From a JOIN to the start of a game, by real mail on a real chain.
import { readFileSync } from "node:fs";
import { expect } from "chai";
import { createReferee } from "island-escrow";
import { until } from "../../test/support/wait.ts";
import { STARTING_BALANCE } from "../practice/cast.ts";
import { DAY_MS, MINUTE_MS } from "../src/game/time.ts";
import { serveSettings } from "../src/cli/settings.ts";
import { MOST_MAILS } from "../src/service/sorting.ts";
import { MAIL_KEPT_MS, PROOFS_KEPT_MS } from "../src/service/watch.ts";
import { startIsland, startWorld } from "./support/world.ts";

const world = await startWorld();
after(world.stop);
const hasAllBack = ({ wallet }) => until(async () => (await world.node.balanceOf(wallet)) === STARTING_BALANCE);

it("a lone player opens the window, the host joins at T-10, bots fill in, and the game starts on the hour", async () => {
  const hostAccount = await world.newWallet();
  const island = await startIsland(world, { hostAccount });
  expect(await island.status()).to.include({ phase: "filling", seatsOpen: 6, countdown: null });
  const ash = await (await island.player("ash")).sit();
  expect(ash.inbox[0].text).to.match(/^YOU: ASH\nSEAT: 1 of 6\nDEADLINE: 2030-01-01T10:3\d/m);

  const { seatsOpen, countdown } = await island.status();
  expect([seatsOpen, countdown.to]).to.deep.equal([5, "window_closes"]);
  expect(countdown.at).to.match(/T11:2\d/);
  expect(await world.node.balanceOf(hostAccount)).to.equal(STARTING_BALANCE);
  island.clock.skipTo(Date.parse(countdown.at) - 9 * MINUTE_MS);
  await until(async () => (await world.oracle.game(island.gameId)).deposits.length === 2);

  await island.closeWindow();
  const { text } = await ash.gets(/starts at 2030-01-01T12:00:00Z/);
  expect(text).to.include("ROSTER: ASH, HOST (HOST), BOT1 (house bot), BOT2 (house bot), BOT3 (house bot), BOT4");
  expect(text).to.include("2.00 USDC in the pot");
  await island.step();
  expect(island.game().ballots.find(({ voter }) => voter === "HOST").signature).to.match(/^0x.{130}$/);
});

it("six players skip the window, are named in the order of their JOINs, and leave a seventh no seat", async () => {
  const island = await startIsland(world);
  const players = [];
  for (const localPart of ["john", "j.ohn", "john_", "ash", "elm", "fir", "late"]) {
    const player = await island.player(localPart);
    await player.deposit();
    await player.sendJoin();
    players.push(player);
  }
  const late = players.pop();
  for (const player of players.toReversed()) await player.reply(await player.gets(/^PING/), "pong");

  await players[0].gets(/starts at 2030-01-01T11:00:00Z/);
  expect(island.game().seats.map(({ name }) => name)).to.deep.equal(["JOHN", "JOHN2", "JOHN3", "ASH", "ELM", "FIR"]);
  expect((await late.gets(/no seat/)).text).to.include("The table is full");
  await hasAllBack(late);
});

it("a player who does not answer the PING within 15 minutes loses the seat, and gets the deposit back", async () => {
  const island = await startIsland(world);
  const [ash, elm] = [await island.player("ash"), await island.player("elm")];
  const pings = [];
  for (const player of [ash, elm]) {
    await player.deposit();
    await player.sendJoin();
    pings.push(await player.gets(/^PING/));
  }
  await ash.send("I am away.\n\n> PONG", { headers: { "Auto-Submitted": "auto-replied" } });
  island.clock.skipTo(island.clock.now() + 10 * MINUTE_MS);
  await elm.reply(pings[1], "PONG");
  await elm.gets(/You are seated/);

  island.clock.skipTo(island.clock.now() + 5 * MINUTE_MS);
  expect((await ash.gets(/no seat/)).text).to.include("You did not answer in time");
  await hasAllBack(ash);
  await ash.reply(pings[0], "PONG");
  expect((await ash.gets(/no seat/)).text).to.include("No PING waits");
});

it("a JOIN that cannot be taken is told why", async () => {
  const island = await startIsland(world);
  const ash = await island.player("ash");
  const wallet = `WALLET: ${ash.wallet.address}`;
  const FAULTS = [
    [[], "no WALLET line"],
    [["WALLET: 0x123"], "0x and 40 hex digits"],
    [["WALLET: 0x4c7799a50C40522a3AC92ecf4F85121EE77EB240"], "wrong checksum"],
    [[wallet, "GAME: 999"], "Game 999 takes no players"],
    [[wallet, `PROOF: ${await ash.proof("else@example.com")}`], "did not sign this handle"],
    [[wallet, `KEY: ${ash.wallet.address}`], "needs a KEY-PROOF line"],
    [[wallet, `KEY: ${ash.wallet.address}`, `KEY-PROOF: ${await ash.proof()}`], "The KEY-PROOF is not"],
  ];
  for (const [lines, why] of FAULTS) {
    await ash.send(["JOIN", ...lines].join("\n"));
    expect((await ash.gets(/no seat/)).text).to.include(why);
  }

  await ash.sendJoin();
  island.clock.skipTo(island.clock.now() + MINUTE_MS);
  expect((await ash.gets(/no seat/)).text).to.match(/no deposit[^]*ask for it back at http:\/\/[\d.:]+\/returns /i);
  expect(await island.status()).to.include({ seatsOpen: 6, countdown: null });
});

it("a wallet's owner takes the seat back from a stranger, with a proof", async () => {
  const island = await startIsland(world);
  const ash = await island.player("ash");
  const thief = await (await island.player("thief", ash.wallet)).sit();
  await ash.sendJoin();
  expect((await ash.gets(/no seat/)).text).to.include("That wallet has a place");

  await ash.sendJoin(`PROOF: ${await ash.proof()}`);
  await ash.reply(await ash.gets(/^PING/), "PONG");
  expect((await thief.gets(/no seat/)).text).to.include("has proved that the wallet is theirs");
  await island.closeWindow();
  expect(island.game().addresses).to.deep.equal({ ASH: ash.address });
});

it("a JOIN goes to the table that its wallet has paid for, which may need a proof", async () => {
  const island = await startIsland(world);
  const signedOnly = await island.open({ signedBallots: "required" });
  const ash = await island.player("ash");
  await ash.deposit(signedOnly);
  await ash.sendJoin();
  expect((await ash.gets(/no seat/)).text).to.include(`Game ${signedOnly} needs a PROOF line`);
});

it("a program that answers every mail starts no loop, and a flood is refused", async () => {
  const island = await startIsland(world);
  const [robot, away] = [await island.player("robot"), await island.player("away")];
  await away.send("Out of office", { headers: { "Auto-Submitted": "auto-replied" } });
  await robot.send("Hello?");
  const canned = await robot.gets(/^The Island/);
  expect(canned.headers.find(({ key }) => key === "auto-submitted").value).to.equal("auto-generated");

  for (let sent = 1; sent < MOST_MAILS; sent++) await robot.reply(canned, canned.text);
  await expect(robot.send("Hello?")).to.be.rejectedWith(/451 One address may send 30 mails/);
  await island.lettersSent();
  expect([robot.inbox.length, away.inbox.length]).to.deep.equal([1, 0]);
});

describe("by default", () => {
  const terms = { joinProof: serveSettings.shape.REFEREE_JOIN_PROOF.parse(undefined) };

  it("a stranger cannot take a paid seat, and the answer to a bare JOIN is enough to make the proof", async () => {
    const island = await startIsland(world, { terms });
    const ash = await island.player("ash");
    const thief = await island.player("thief", ash.wallet);
    await ash.deposit();
    for (const player of [thief, ash]) await player.sendJoin();
    await thief.gets(/no seat/);

    const { text } = await ash.gets(/no seat/);
    expect(text).to.include(`${world.stack.oracleUrl}/games/${island.gameId}`);
    const proof = await ash.wallet.signTypedData(JSON.parse(/^{.*/m.exec(text)[0]));
    await thief.sendJoin(`PROOF: ${proof}`);
    expect((await thief.gets(/no seat/)).text).to.match(/does not hold for thief@players.test.*in lower case/s);
    await ash.sendJoin(`PROOF: ${proof}`);
    await ash.gets(/^PING/);
    expect(thief.inbox).to.have.length(2);
  });

  it("an address that has proved a wallet may join with two lines, for that wallet alone", async () => {
    const island = await startIsland(world, { terms });
    const [ash, elm] = [await island.player("ash"), await island.player("elm")];
    await ash.sit(`PROOF: ${await ash.proof()}`);
    const nextId = await island.open(terms);
    for (const player of [ash, elm]) await player.deposit(nextId);
    await ash.send(`JOIN\nWALLET: ${elm.wallet.address}`);
    expect((await ash.gets(/no seat/)).text).to.include("needs a PROOF line");
    await ash.sendJoin();
    await ash.gets(new RegExp(`^PING for game ${nextId}`));
  });

  it("a proof holds in each letter case in which an address is signed and sent", async () => {
    const island = await startIsland(world, { terms });
    const CASES = [
      ["You@players.test", "You@players.test"],
      ["Me@players.test", "me@players.test"],
      ["McAsh@Players.test", "McAsh@Players.test"],
      ["elm@players.test", "ELM@PLAYERS.TEST"],
    ];
    for (const [signed, sent] of CASES) {
      const player = await island.player(sent.split("@")[0].toLowerCase());
      await player.deposit();
      const body = `JOIN\r\nWALLET: ${player.wallet.address}\r\nPROOF: ${await player.proof(signed)}`;
      await player.send(undefined, { raw: `From: ${sent}\r\n\r\n${body}\r\n` });
      await player.gets(/^PING/);
    }
  });

  it("a table that was opened without the demand gets it at the next start", async () => {
    const island = await startIsland(world);
    await island.restart({
      lobby: {
        ...island.game().terms,
        ...terms,
        formats: ["standard"],
        buyIns: { standard: 1_000_000n },
        tables: 1,
        firstId: 1n,
      },
    });
    expect(await island.status()).to.include({ joinProof: "required" });
  });
});

it("the site and status.json say how to pay wherever they name the escrow", async () => {
  const island = await startIsland(world, { oraclePublicUrl: "https://oracle.example/" });
  for (const path of ["/", "/status.json"]) {
    const text = await (await island.get(path)).text();
    expect(text).to.include("plain transfer").and.include(`https://oracle.example/games/${island.gameId}`);
  }
});

it("a cancel by the referee's key is told as that, with its reason", async () => {
  const island = await startIsland(world);
  const ash = await (await island.player("ash")).sit();
  const referee = createReferee({ url: world.stack.oracleUrl, ...world.deployment, account: island.options.account });
  await referee.cancel({ gameId: island.gameId, reason: "The server is moving." });
  expect((await ash.gets(/is cancelled/)).text).to.include(
    "The referee has called the game off. The server is moving.",
  );
});

it("addresses and letters are gone from the disk once they are no longer needed", async () => {
  const island = await startIsland(world);
  const [ash, stranger] = [await island.player("ash"), await island.player("stranger")];
  await ash.sit(`PROOF: ${await ash.proof()}`);
  await stranger.send("Hello?");
  await stranger.send("Your server is misconfigured.", { to: "PostMaster@island.test" });
  const { file } = JSON.parse(island.log.find((line) => line.includes("postmaster")));
  expect(readFileSync(file, "utf8")).to.include("Your server is misconfigured.");
  await island.closeWindow();
  await world.person.void(island.gameId);
  await until(() => island.game().isDone);
  await island.lettersSent();

  async function keptAfter(downMs) {
    await island.restart({ downMs });
    await island.restart();
    const bytes = readFileSync(island.options.database, "latin1");
    return [ash, stranger].map(({ address }) => bytes.includes(address));
  }
  expect(await keptAfter(MAIL_KEPT_MS - DAY_MS)).to.deep.equal([true, true]);
  expect(await keptAfter(2 * DAY_MS)).to.deep.equal([true, false]);
  expect(() => readFileSync(file)).to.throw(/ENOENT/);
  expect(await keptAfter(PROOFS_KEPT_MS)).to.deep.equal([false, false]);
});
