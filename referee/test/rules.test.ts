// The Island's rules, on paper.
import { expect } from "chai";
import { derivePayout, packBallots } from "island-escrow";
import { LIMITS } from "../../oracle/protocol/messages.ts";
import { ENDINGS } from "../../test/support/files.ts";
import { tagOf } from "../src/game/letter.ts";
import { nameFor } from "../src/game/names.ts";
import { answerLetters } from "../src/game/play-letters.ts";
import { advance } from "../src/game/play.ts";
import { SIGNATURE_BYTES } from "../src/game/signature.ts";
import { ballotOnFile, countedBallots, currentStage } from "../src/game/stages.ts";
import { inUtc } from "../src/game/time.ts";
import { writeTranscript } from "../src/game/transcript.ts";
import { ballot, message, paperGame, signedBallot } from "./support/paper.ts";

const onFile = (game, name) => ballotOnFile(game, currentStage(game).stage, name)?.target;

describe("a name", () => {
  const NAMES = {
    "freyultra.freysa.dev": ["agent@freyultra.freysa.dev", "FREYULTRA"],
    "the local part": ["yourname@example.com", "YOURNAME"],
    "dots and a plus-tag": ["J.R-Smith_7+island@example.com", "JRSMITH7"],
    "a domain that only ends like freysa.dev": ["ash@x.notfreysa.dev", "ASH"],
    "a long local part": ["abcdefghijklmnopqrstuvwxyz@example.com", "ABCDEFGHIJKLMNOP"],
    accents: ["renée@example.com", "RENEE"],
    "no Latin letter": ["山田@example.com", "PLAYER"],
    "a word of the referee's": ["referee@example.com", "REFEREE2"],
  };
  for (const [what, [address, name]] of Object.entries(NAMES))
    it(`comes from ${what}`, () => expect(nameFor(address, [])).to.equal(name));

  it("is numbered in the order of joining, within 16 characters", () => {
    expect(nameFor("john@b.example", ["JOHN"])).to.equal("JOHN2");
    expect(nameFor("john@c.example", ["JOHN", "JOHN2"])).to.equal("JOHN3");
    expect(nameFor("abcdefghijklmnopq@b.example", ["ABCDEFGHIJKLMNOP"])).to.equal("ABCDEFGHIJKLMNO2");
  });

  it("comes from a subdomain only under the domains that the operator names", () => {
    const names = ["agent@ash.bots.test", "agent@ash.freysa.dev"].map((address) => nameFor(address, [], ["bots.test"]));
    expect(names).to.deep.equal(["ASH", "AGENT"]);
  });
});

describe("a reply", () => {
  it("counts as if it had come in its order, even where a later one was filed first", async () => {
    const { game, file } = paperGame();
    const onFile = () => [game.ballots.at(-1).target, game.turn.replies.ASH.map(({ text }) => text)];
    await file("ASH", message("ELM", "third"), { arrival: 3 });
    await file("ASH", `${message("ELM", "second")}${ballot("FIR")}`, { arrival: 2 });
    expect(await file("ASH", ballot("ELM"), { arrival: 1 })).to.equal(undefined);
    expect(onFile()).to.deep.equal(["FIR", ["third"]]);

    await file("ASH", ballot("BIRCH"), { start: 2, arrival: 1, writtenAt: 9_000 });
    await file("ASH", ballot("ELM"), { start: 2, arrival: 2, writtenAt: 8_000, wasHeld: true });
    expect(onFile(), "in a held turn, by its date").to.deep.equal(["BIRCH", []]);
    await file("ASH", ballot("CEDAR"), { start: 2, arrival: 3, writtenAt: 7_000 });
    expect(onFile()).to.deep.equal(["CEDAR", []]);
  });

  it("keeps its valid blocks, and its bounce names each of the others", async () => {
    const { game, reply } = paperGame();
    const judged = await reply(
      "ASH",
      ...[message("NOBODY", "a"), message("ASH", "b"), message("ELM", " "), message("ELM", "x".repeat(2001))],
      ...[message("ELM", "c"), message("FIR", "d"), message("BIRCH", "e")],
      ...[ballot("ELM or FIR"), ballot("FIR"), ballot("ELM"), "<<<END>>>", "<<<MESSAGE to=ELM>>> and so on"],
    );
    const [bounce] = answerLetters(game, { from: "ASH", at: 0 }, judged);
    expect(bounce.text.match(/^(DROPPED|KEPT).*/gm)).to.deep.equal([
      "DROPPED: Block 1, a message to NOBODY: NOBODY is not a living player.",
      "DROPPED: Block 2, a message to ASH: You cannot write to yourself.",
      "DROPPED: Block 3, a message to ELM: It is empty.",
      "DROPPED: Block 4, a message to ELM: It is longer than 2000 characters.",
      "DROPPED: Block 7, a message to BIRCH: A reply may have 2 messages.",
      "DROPPED: Block 8, a ballot: It must hold one name, and nothing else.",
      "DROPPED: Block 10, a ballot for ELM: A reply may have one ballot, and the first valid one is kept.",
      "DROPPED: Block 11: It has an END marker, but no MESSAGE or BALLOT marker.",
      "DROPPED: Block 12: It has a MESSAGE marker, but no END marker.",
      "KEPT: a message to ELM, a message to FIR, a ballot for FIR",
    ]);
  });

  it("replaces the last one's messages in full, unless it has no valid block", async () => {
    const { game, reply, step } = paperGame();
    await reply("ASH", message("ELM", "one"), message("FIR", "two"), ballot("ELM"));
    const withoutBallot = await reply("ASH", message("BIRCH", "three"));
    expect(answerLetters(game, { from: "ASH", at: 0 }, withoutBallot)[0].text).to.include(
      "A ballot is required every pass.",
    );
    await reply("ASH", ballot("NOBODY"));
    step();
    expect(game.messages.map(({ to, text }) => [to, text])).to.deep.equal([["BIRCH", "three"]]);
    expect(onFile(game, "ASH")).to.equal("ELM");
  });

  it("cannot replace a signed ballot but by a signed one with a higher number", async () => {
    const { game, reply } = paperGame();
    const isKept = async (text) => (await reply("ASH", text)).ballot !== undefined;
    expect(await isKept(signedBallot("ELM", 5, "0x01"))).to.equal(true);
    expect(await isKept(signedBallot("ELM", 5, "0x01")), "sent again").to.equal(true);
    const refused = [
      ...[
        ballot("FIR"),
        signedBallot("FIR", 5, "0x01"),
        signedBallot("FIR", 4, "0x01"),
        signedBallot("FIR", 6, "0x02"),
      ],
      ...[signedBallot("FIR", "x", "0x01"), signedBallot("FIR", 6, "0x"), signedBallot("FIR", 2 ** 32, "0x01")],
    ];
    for (const text of refused) expect(await isKept(text), text).to.equal(false);
    expect(onFile(game, "ASH")).to.equal("ELM");
    expect(await isKept(signedBallot("FIR", 6, "0x01"))).to.equal(true);
  });

  it("cannot make a result too large for the oracle with long signatures", () => {
    const signature = `0x${"ab".repeat(SIGNATURE_BYTES)}`;
    const ballots = Array(36).fill({ stage: "1", voter: "A", target: "B", number: 1, signature });
    const keys = Array(6).fill({ name: "A", key: "0x", signature });
    expect(packBallots({ keys, ballots }).length).to.be.at.most(LIMITS.ballots);
  });
});

describe("the schedule", () => {
  /** Everyone votes for the next seat, so every vote is a tie. */
  async function tieAll({ game, reply }) {
    const names = game.seats.map(({ name }) => name);
    if (game.turn) for (const [i, name] of names.entries()) await reply(name, ballot(names[(i + 1) % 6]));
  }

  it("has three passes a round, results on the hour, and then the finale and the jury", async () => {
    const paper = paperGame();
    const steps = [];
    for (const { game } = paper; game.phase === "playing"; paper.step()) {
      steps.push(`${tagOf(game) ?? "wait"} ${inUtc(game.dueAt).slice(11, 16)}`);
      await tieAll(paper);
    }
    expect(steps.slice(0, 5)).to.deep.equal([
      "7.R1P1 11:15",
      "7.R1P2 11:30",
      "7.R1P3 11:45",
      "wait 12:00",
      "7.R2P1 12:15",
    ]);
    expect(steps.slice(-4)).to.deep.equal(["7.R4P3 14:45", "wait 15:00", "7.FINALE 15:15", "7.JURY 15:30"]);
  });

  it("gives a turn that opens late its whole time", () => {
    const { game } = paperGame();
    advance(game, Date.parse("2030-01-01T11:22:00Z"));
    expect(inUtc(game.dueAt)).to.equal("2030-01-01T11:45:00Z");
  });

  it("takes no message and no self-vote in the finale", async () => {
    const paper = paperGame();
    for (; currentStage(paper.game).stage !== "finale"; paper.step()) await tieAll(paper);
    const { dropped } = await paper.reply("ASH", message("ELM", "hi"), ballot("ASH"));
    expect(dropped.join()).to.match(/The finale takes no messages.*you cannot name yourself/);
  });
});

describe("the ending", () => {
  for (const { name, buyIn, seats, ballots, winners, expected } of ENDINGS) {
    it(name, async () => {
      const { game, reply, step } = paperGame({ seats });
      for (; game.phase === "playing"; step()) {
        const own = ballots.filter(({ stage }) => game.turn?.pass === 1 && stage === currentStage(game).stage);
        for (const { voter, target } of own) await reply(voter, ballot(target));
      }
      const transcript = JSON.parse(writeTranscript(game));
      expect(transcript.winners).to.have.members(winners);
      expect(countedBallots(game).map(({ stage, voter, target }) => ({ stage, voter, target }))).to.deep.equal(ballots);
      const payout = derivePayout({ seats, winners: transcript.winners }, BigInt(buyIn));
      expect(payout.outcome).to.equal(expected.outcome);
      if (payout.outcome === "void") return;
      const paid = payout.payouts.map(({ name, wallet, amount }) => ({ name, wallet, amount: String(amount) }));
      expect(paid).to.have.deep.members(expected.payouts);
    });
  }
});
