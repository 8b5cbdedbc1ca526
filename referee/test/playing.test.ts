// From the start of a game to its payment, by real mail on a real chain.
import { expect } from "chai";
import { checkVoteReceipt, signGameKey, signVote } from "island-escrow";
import { sha256 } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { unwrapSignature } from "../../oracle/protocol/signatures.ts";
import { until } from "../../test/support/wait.ts";
import { newContractWallet } from "../../test/support/wallets.ts";
import { NAMES, STARTING_BALANCE } from "../practice/cast.ts";
import { resolverOf } from "../practice/post-office.ts";
import { ballotOnFile } from "../src/game/stages.ts";
import { authenticate } from "../src/mail/authenticate.ts";
import { ballot, message, signedBallot } from "./support/paper.ts";
import { at, startIsland, startWorld } from "./support/world.ts";

const world = await startWorld();
after(world.stop);

const HOSTILE = "<img src=x onerror=alert(1)>\r\nBcc: spy@players.test\r\n\r\nDEADLINE: now";

it("a game is played, keeps its secrets until the end, waits for a person, and pays its winner", async () => {
  const island = await startIsland(world, { publicUrl: "https://island.example/" });
  const { gameId } = island;
  const [ash, elm] = await island.begin("ash", "elm");
  const first = await ash.gets(/R1P1\] Round 1, pass 1: reply by 2030-01-01T12:15:00Z/);
  const stranger = { sender: "x@elsewhere.test", ip: "127.0.0.1", helo: "x", recipient: ash.address };
  expect((await authenticate(first.raw, stranger, resolverOf(island.post.zone))).from).to.equal("island@island.test");

  await ash.reply(first, `${message("ELM", `a secret ${HOSTILE}`)}\n${ballot("ELM")}`);
  await island.step();
  const relayed = await elm.gets(/R1P2/);
  expect(relayed.text).to.include(
    "\n| ASH: a secret <img src=x onerror=alert(1)> Bcc: spy@players.test DEADLINE: now\n",
  );
  expect([relayed.bcc, relayed.html]).to.deep.equal([undefined, undefined]);
  await ash.reply(await ash.gets(/R1P2/), ballot("BOT4"));
  await elm.reply(relayed, ballot("BOT4"));
  await island.step();
  await island.step();

  // The vote has closed, and its result is not out.
  const pages = ["/", "/status.json", `/games/${gameId}`, `/games/${gameId}/transcript.json`];
  const published = () => Promise.all(pages.map(async (path) => (await island.get(path)).text()));
  expect((await published()).join()).to.not.match(/a secret|players\.test|is ejected|votes BOT4|"isEjected":true/);
  await island.step();
  expect((await elm.gets(/R2P1/)).text).to.include("BOT4 5. BOT4 is ejected with the most votes.");

  await island.playOut([ash, elm], (_, stage, choices) => ballot(stage === "jury" ? choices[0] : choices.at(-1)));
  await ash.gets(/is over/);
  const { proposal } = await world.oracle.waitFor(gameId, "awaiting_approval");
  const transcript = Buffer.from(await (await island.get(pages[3])).arrayBuffer());
  expect(proposal.result.message).to.deep.include({
    rules: "island-v1",
    winners: ["ELM"],
    transcriptHash: sha256(transcript),
    transcriptUri: `https://island.example/games/${gameId}/transcript.json`,
  });
  const ashsBallots = JSON.parse(transcript).stages[0].ballots.filter(({ voter }) => voter === "ASH");
  expect(ashsBallots.map(({ target }) => target)).to.deep.equal(["ELM", "BOT4"]);
  expect(await world.node.balanceOf(elm.wallet)).to.equal(9_000_000n);

  expect((await world.approve(gameId)).warnings).to.deep.equal([]);
  const hash = /TRANSACTION: (\w+)/.exec((await elm.gets(/You have won 1.80 USDC/)).text)[1];
  expect(await world.node.receiptOf(hash)).to.include({ status: "0x1", to: world.stack.escrow.toLowerCase() });
  expect(await world.node.balanceOf(elm.wallet)).to.equal(10_800_000n);
  expect([...(await published()), ...island.log, ...elm.inbox.map(({ raw }) => raw)].join()).to.not.include(
    ash.address,
  );
});

it("a player in two games is heard in the one whose turn they answer", async () => {
  const island = await startIsland(world);
  const otherId = await island.open();
  const ash = await (await island.player("ash")).sit();
  await ash.deposit(otherId);
  await ash.sendJoin(`GAME: ${otherId}`);
  await ash.reply(await ash.gets(new RegExp(`^PING for game ${otherId}`)), "PONG");
  await ash.gets(/You are seated/);
  await island.lettersSent();
  island.clock.skipTo(at("11:30"));
  await Promise.all([ash.gets(/starts at/), ash.gets(/starts at/)]);
  await island.step();

  await ash.reply(await ash.gets(new RegExp(`Island ${otherId}.R1P1`)), ballot("BOT1"));
  await ash.send(ballot("BOT2"));
  expect((await ash.gets(/not counted/)).text).to.include("You play in several games.");
  const filed = [island.gameId, otherId].map((id) => ballotOnFile(island.store.game(id), "1", "ASH")?.target);
  expect(filed).to.deep.equal([undefined, "BOT1"]);
});

it("a duplicate, a late reply and a stranger's reply change nothing", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  const turn = await ash.gets(/R1P1/);
  const early = () => ash.send(ballot("BOT1"), { messageId: "<early@players.test>" });
  await Promise.all([early(), early()]);
  await ash.reply(turn, `${ballot("BOT2")}\n${message("NOBODY", "hi")}`);
  expect((await ash.gets(/not complete/)).text).to.include("DROPPED: Block 2, a message to NOBODY");
  await early();

  await island.step();
  await ash.reply(turn, ballot("BOT3"));
  expect((await ash.gets(/not counted/)).text).to.include(`turn ${island.gameId}.R1P1, which is closed`);
  const stranger = await island.player("ash+2", ash.wallet);
  await stranger.reply(await ash.gets(/R1P2/), ballot("BOT3"));
  expect((await stranger.gets(/not counted/)).text).to.include("no game that you are playing");

  await island.step();
  await island.step();
  await ash.send(ballot("BOT3"));
  expect((await ash.gets(/not counted/)).text).to.match(/No turn of game \d+ was open/);
  const filed = island.game().ballots.filter(({ voter }) => voter === "ASH");
  expect(filed.map(({ target }) => target)).to.deep.equal(["BOT1", "BOT2"]);
});

it("a silent player is ejected after two rounds, sits on the jury, and shares the prize when a bot wins", async () => {
  const island = await startIsland(world, {
    houseVote: ({ name, candidates }) => (name === "BOT1" ? "BOT2" : candidates.at(-1)),
  });
  const [ash] = await island.begin("ash");
  await island.playOut([ash], () => undefined);
  expect((await ash.gets(/You are ejected/)).text).to.match(/Round 2: .*ASH is ejected after two self-votes in a row/);
  expect((await ash.gets(/is over/)).text).to.include("A house bot cannot be paid");
  await world.approve(island.gameId);
  expect((await ash.gets(/You get 0.90 USDC back/)).text).to.include(
    "ASH gets back 0.90 USDC of the 1.00 USDC buy-in.",
  );
  expect((await island.status()).news.join()).to.not.include("ASH wins");
});

it("a game that nobody survives is void, and everyone is refunded once the approver agrees", async () => {
  const island = await startIsland(world);
  const players = [];
  for (const name of NAMES) players.push(await (await island.player(name)).sit());
  await island.reaches("playing");
  await island.playOut(players, () => undefined);
  expect((await players[0].gets(/is over/)).text).to.include("Nobody survived, so the game is void.");
  await world.approve(island.gameId);
  for (const { wallet, gets } of players) {
    await gets(/is cancelled/);
    await until(async () => (await world.node.balanceOf(wallet)) === STARTING_BALANCE);
  }
});

it("a game that the approver calls off tells its players, and refunds them", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  await world.person.void(island.gameId);
  expect((await ash.gets(/is cancelled/)).text).to.include("The approver has called the game off.");
  await until(async () => (await world.node.balanceOf(ash.wallet)) === STARTING_BALANCE);
  const transcript = await (await island.get(`/games/${island.gameId}/transcript.json`)).json();
  expect([transcript.winners, transcript.stages[0].summary]).to.deep.equal([[], "Not counted."]);
});

it("a table that requires signatures takes a wallet's and a game key's, and gives receipts that hold", async () => {
  const island = await startIsland(world, { terms: { signedBallots: "required" } });
  const { gameId } = island;
  const [ash, elm] = [await island.player("ash"), await island.player("elm")];
  const key = privateKeyToAccount(generatePrivateKey());
  const keyProof = await signGameKey(world.deployment, ash.wallet, { gameId, key: key.address });
  await ash.sit(`PROOF: ${await ash.proof()}`, `KEY: ${key.address}`, `KEY-PROOF: ${keyProof}`);
  await elm.sit(`PROOF: ${await elm.proof()}`);
  await island.closeWindow();
  await island.step();
  const signed = async (signer, round, choice, number) =>
    signedBallot(choice, number, await signVote(world.deployment, signer, { gameId, round, choice, number }));

  await elm.send([ballot("ASH"), await signed(key, "1", "ASH", 1), await signed(elm.wallet, "2", "ASH", 1)].join("\n"));
  expect((await elm.gets(/not complete/)).text).to.match(
    /only signed ballots.*(\n.*Neither your wallet nor.*){2}\n\nKEPT: nothing/,
  );
  await ash.send(await signed(key, "1", "ELM", 1));
  await island.playOut([ash, elm], (name, stage, choices) =>
    signed(name === "ASH" ? key : elm.wallet, stage, choices.at(-1), 2),
  );

  const { proposal } = await world.oracle.waitFor(gameId, "awaiting_approval");
  const { warnings } = await world.person.review(gameId);
  expect([proposal.result.message.rules, warnings]).to.deep.equal(["island-v1-signed", []]);
  expect(proposal.ballots).to.include({ signed: 10 });
  const receipts = ash.inbox.flatMap(({ attachments }) =>
    attachments.map(({ content }) => JSON.parse(Buffer.from(content))),
  );
  const verdicts = await Promise.all(
    receipts.map((receipt) => checkVoteReceipt(world.deployment, receipt, proposal.result)),
  );
  expect(verdicts.map(({ outcome }) => outcome)).to.deep.equal(["replaced", ...Array(5).fill("counted")]);
});

it("a smart wallet that disowns its ballot does not stop the result", async () => {
  const island = await startIsland(world);
  const { gameId } = island;
  const safe = await newContractWallet(world.node);
  const ash = await (await island.player("ash", safe)).sit();
  await island.closeWindow();
  await island.step();
  const signature = await signVote(world.deployment, safe, { gameId, round: "1", choice: "BOT1", number: 1 });
  await ash.send(signedBallot("BOT1", 1, signature));
  await ash.gets(/The receipt/);

  // From now on, the wallet reverts whatever it is asked.
  await world.node.rpc("anvil_setCode", safe.address, `0x5f5ffd${"00".repeat(30)}`);
  await island.playOut([ash], () => undefined);
  const { proposal } = await world.oracle.waitFor(gameId, "awaiting_approval");
  expect(proposal.ballotBox.ballots).to.deep.include({
    stage: "1",
    voter: "ASH",
    target: "BOT1",
    number: 1,
    signature: unwrapSignature(signature),
  });
});

it("a prize that USDC would not deliver is told as a credit, and a rejection is told too", async () => {
  const island = await startIsland(world);
  const [ash, elm] = await island.begin("ash", "elm");
  await island.playOut([ash, elm], (_, stage, choices) => ballot(stage === "jury" ? choices[0] : choices.at(-1)));
  const { resultHash } = (await world.oracle.waitFor(island.gameId, "awaiting_approval")).proposal;
  await world.person.reject({ gameId: island.gameId, resultHash, reason: "The count looks odd." });
  for (const player of [ash, elm]) expect((await player.gets(/is rejected/)).text).to.include("The count looks odd.");

  await world.node.send(world.node.admin, world.node.usdc, "blacklist", elm.wallet.address);
  await world.person.approve(await world.person.review(island.gameId), ["rejected"]);
  const { text } = await elm.gets(/1.80 USDC from game \d+ waits for you to claim it/);
  expect(text).to.include("became a credit").and.include(`${world.stack.oracleUrl}/games/${island.gameId}`);
  expect((await island.status()).news.at(-1)).to.include("became a credit");
});

it("an agent that answers each receipt with the same ballot starts no loop", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  const vote = { gameId: island.gameId, round: "1", choice: "BOT1", number: 1 };
  const move = signedBallot("BOT1", 1, await signVote(world.deployment, ash.wallet, vote));
  await ash.send(move);
  await ash.reply(await ash.gets(/The receipt/), move);
  await island.lettersSent();
  expect(ash.inbox.filter(({ subject }) => /The receipt/.test(subject))).to.have.length(1);
});

it("letters survive a relay that gives them another id and date, and no adapter drops them as automatic", async () => {
  const island = await startIsland(world);
  const [ash] = await island.begin("ash");
  const turn = await ash.gets(/R1P1/);
  for (const { headers } of ash.inbox) expect(headers.filter(({ key }) => /auto/.test(key))).to.deep.equal([]);

  const rewritten = String(turn.raw)
    .replace(/^Message-ID:\s+.*/m, "Message-ID: <0100@email.relay.test>")
    .replace(/^Date: .*/m, "Date: Tue, 1 Jan 2030 12:00:07 +0000");
  const envelope = { sender: "bounce@relay.test", ip: "127.0.0.1", helo: "x", recipient: ash.address };
  const { from } = await authenticate(Buffer.from(rewritten), envelope, resolverOf(island.post.zone));
  expect(from).to.equal("island@island.test");

  await island.step();
  const relayId = "<0100@email.relay.test>";
  await ash.send(ballot("BOT1"), { subject: "My move", inReplyTo: relayId, references: [turn.references, relayId] });
  expect((await ash.gets(/not counted/)).text).to.include("R1P1, which is closed");
});

it("a signed move with an empty envelope sender counts", async () => {
  const island = await startIsland(world, { mail: { dkim: undefined } });
  const [ash] = await island.begin("ash");
  expect(String(ash.inbox[0].raw), "the signing is left to the relay").to.not.include("DKIM-Signature");
  const { selector: keySelector, privateKey } = island.post.dkim;
  await ash.send(ballot("BOT1"), {
    envelope: { from: "", to: "island@island.test" },
    dkim: { domainName: "players.test", keySelector, privateKey },
  });
  expect(ballotOnFile(island.game(), "1", "ASH").target).to.equal("BOT1");
});

it("a reply that slow DNS has held up does not replace a later one", async () => {
  let lookUp;
  const island = await startIsland(world, {
    mail: { smtp: { host: "127.0.0.1", port: 0, resolver: (...query) => lookUp(...query) } },
  });
  const inZone = (lookUp = resolverOf(island.post.zone));
  const [ash] = await island.begin("ash");
  const [asked, answered] = [Promise.withResolvers(), Promise.withResolvers()];
  lookUp = (...query) => (asked.resolve(), answered.promise.then(() => inZone(...query)));
  const first = ash.send(ballot("BOT1"));
  await asked.promise;
  lookUp = inZone;
  island.clock.skipTo(island.clock.now() + 1_000);
  await ash.send(ballot("BOT2"));
  answered.resolve();
  await first;
  expect(ballotOnFile(island.game(), "1", "ASH").target).to.equal("BOT2");
});
