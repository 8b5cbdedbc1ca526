// The house's rule and the replay of a transcript, on paper.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { packBallots, replayResult } from "island-escrow";
import { pad, sha256, toBytes } from "viem";
import { ROOT } from "../../test/support/files.ts";
import { playOnPaper, STRATEGIES } from "../bench/strategies.ts";
import { houseMove } from "../src/game/house/rules.ts";
import { commitmentOf, seedOf } from "../src/game/house/seed.ts";
import { proposalIn } from "../src/game/house/v1/words.ts";
import { countOf } from "../src/game/stages.ts";
import { writeTranscript } from "../src/game/transcript.ts";
import ruleSets from "../src/replay/rule-sets.ts";
import { ballot, message, paperGame } from "./support/paper.ts";

const { leader, random } = STRATEGIES;
const numbers = (count) => Array.from({ length: count }, (_, i) => i + 1);
const fixture = (path) => readFileSync(join(ROOT, "test/fixtures", path), "utf8");

/** With the result that a referee would sign for that transcript, but for `changes`. */
function replay(transcript, commitment, changes) {
  const bytes = toBytes(JSON.stringify(transcript));
  const { gameId, rules, seats, winners, stages } = transcript;
  const filed = stages.flatMap(({ stage, ballots }) => ballots.map((one) => [stage + one.voter, { ...one, stage }]));
  const ballots = packBallots({ keys: [], ballots: [...new Map(filed).values()] });
  const result = { gameId: BigInt(gameId), rules, seats, winners, ballots, transcriptHash: sha256(bytes), ...changes };
  return replayResult({ ruleSets, transcripts: () => bytes }, result, commitment);
}

describe("the house's rule", () => {
  it("is frozen: the house's seats make the very moves that they made when it was named", () => {
    const moves = numbers(20).map((number) => {
      const { ballots, messages } = playOnPaper(number, []);
      return [ballots.map(({ target }) => target), messages.map(({ to, text }) => to + text)];
    });
    expect(sha256(toBytes(JSON.stringify(moves)))).to.equal(
      "0x1a9607ac1d69b38c3fc4875ee0f159c6385ad3843b4c30f490cf86f0ffb736b6",
    );
  });

  it("beats a seat that votes at random, and is beaten by one that leads and keeps its word", () => {
    const winsOf = (strategy) => numbers(90).filter((n) => countOf(playOnPaper(n, [strategy])).winners.includes("ASH"));
    // An even share is 15.
    expect(winsOf(random)).to.have.length.below(5);
    expect(winsOf(leader)).to.have.length.above(20);
  });

  it("keeps most deals and breaks some, and warns a friend", () => {
    const games = numbers(10).map((number) => playOnPaper(number, []));
    const kept = games.flatMap(({ messages, ballots }) =>
      messages
        .filter(({ pass, text }) => pass === 3 && /Agreed|deal|my word/.test(text))
        .map(({ stage, from, text }) =>
          text.includes(ballots.findLast((b) => b.stage === stage && b.voter === from).target),
        ),
    );
    expect(kept.filter(Boolean).length / kept.length).to.be.within(0.7, 0.99);
    expect(games.flatMap(({ messages }) => messages).some(({ text }) => /put you out/.test(text))).to.be.ok;
  });

  it("answers a player, and is moved by nothing that its seat may not know", async () => {
    const { seats, house } = playOnPaper(1, [leader, leader]);
    async function moveAfter(...replies) {
      const { game, step, reply } = paperGame({ seats });
      for (const [from, ...blocks] of replies) await reply(from, ...blocks);
      step();
      return houseMove(game, house, "BOT1");
    }
    const told = ["ASH", message("BOT1", "Shall we vote BOT2?")];
    const move = await moveAfter(told);
    expect(move.messages.map(({ to }) => to)).to.include("ASH");
    expect(move).to.not.deep.equal(await moveAfter());
    const unseen = ["BIRCH", message("ASH", "Vote BOT1."), message("BOT2", "Vote BOT1."), ballot("BOT1")];
    expect(await moveAfter([...told, ballot("BOT1")], unseen)).to.deep.equal(move);
  });

  it("has a seed that the players' wallets change, but not the host's wallet or the order of the seats", () => {
    const { seats, house } = playOnPaper(1, [leader, leader]);
    const withWallet = (name) =>
      seats.map((seat) => (seat.name === name ? { ...seat, wallet: pad("0x99", { size: 20 }) } : seat));
    const seeds = [seats, seats.toReversed(), withWallet("HOST"), withWallet("ASH")].map((one) =>
      seedOf(house.secret, one),
    );
    expect(seeds.map((seed) => seed === seeds[0])).to.deep.equal([true, true, true, false]);
  });

  it("reads a proposal out of a player's own words", () => {
    const read = (text) => proposalIn({ from: "ASH", to: "BOT1", text }, ["ASH", "BOT1", "BOT2", "HOST"]);
    const texts = [
      "Hi BOT1, ASH here. BOT2 and I are voting **host**.",
      "bot2?",
      "I won't vote for you, BOT1.",
      "BOT22",
    ];
    expect(texts.map(read)).to.deep.equal(["HOST", "BOT2", undefined, undefined]);
  });
});

describe("the replay", () => {
  const honest = () => JSON.parse(fixture("house-v1/transcript.json"));
  const COMMITMENT = commitmentOf(honest().house);
  const without = (list, isDropped) => list.splice(0, Infinity, ...list.filter((one) => !isDropped(one)));
  const otherSecret = () => JSON.parse(writeTranscript({ ...playOnPaper(2, [leader, leader]), id: 1n }));

  it("passes a stored transcript, and new games", async () => {
    expect(await replay(honest(), COMMITMENT)).to.include({ outcome: "clean", hasCheckedBots: true });
    for (const game of numbers(5).map((number) => playOnPaper(number, Array(number).fill(random)))) {
      const { outcome, findings } = await replay(JSON.parse(writeTranscript(game)), commitmentOf(game.house));
      expect(outcome, findings.join()).to.equal("clean");
    }
  });

  it("passes a game whose host lost its key in the middle of a round", async () => {
    const transcript = honest();
    const first = transcript.stages[0].ballots.find(({ voter }) => voter === "HOST");
    Object.assign(first, { number: 1, signature: `0x${"11".repeat(65)}` });
    const { outcome, findings } = await replay(transcript, COMMITMENT);
    expect(outcome, findings.join()).to.equal("clean");
  });

  const CHEATS = {
    "changes a bot's ballot": [
      ({ stages }) => (stages[0].ballots.findLast(({ voter }) => voter === "BOT1").target = "BOT1"),
      /^Round 1, pass 3: BOT1 votes for BOT1, but its rule gives/,
    ],
    "adds a later ballot of the host's": [
      ({ stages }) =>
        stages[0].ballots.push({ ...stages[0].ballots.findLast(({ voter }) => voter === "HOST"), target: "ASH" }),
      /HOST votes for \w+ and ASH/,
    ],
    "adds a ballot in no turn": [
      ({ stages }) => stages[0].ballots.push({ ...stages[0].ballots[0], pass: 4 }),
      /Round 1 is not recorded/,
    ],
    "calls a bot absent": [
      ({ stages }) => without(stages[0].ballots, ({ voter }) => voter === "BOT2"),
      /BOT2 votes for nobody/,
    ],
    "rewords a bot's message": [
      ({ stages }) => (stages[0].messages.find(({ from }) => from === "BOT1").text += "!"),
      /BOT1's messages are not/,
    ],
    "leaves out messages that the bots have read": [
      ({ stages }) => without(stages[0].messages, ({ from }) => from === "ASH"),
      /^Round 1, pass 2: .* its rule gives/,
    ],
    "delivers a third message": [
      ({ stages }) => stages[0].messages.push({ pass: 1, from: "ASH", to: "BIRCH", text: "Psst." }),
      /A reply may have 2 messages/,
    ],
    "gives a stranger a vote": [
      ({ stages }) => stages[0].ballots.push({ ...stages[0].ballots[0], voter: "OAK" }),
      /OAK moves/,
    ],
    "misstates a count": [({ stages }) => (stages[1].summary = stages[0].summary), /Round 2 is not recorded/],
    "names another winner": [
      (one) => (one.winners = [one.winners[0] === "HOST" ? "ASH" : "HOST"]),
      /The ending is not/,
    ],
    "calls the host a player": [({ seats }) => (seats[2].kind = "player"), /HOST cannot be the name of a player/],
    "picks other bots": [({ seats }) => (seats[5].name = "BOT5"), /BOT5 cannot be the name/],
    "plays by another secret": [(one) => Object.assign(one, otherSecret()), /not the one that was committed to/],
    "names another rule": [({ house }) => (house.rule = "house-v0"), /see its house.rule/],
    "signs a transcript of version 1": [(one) => Object.assign(one, { version: 1, house: undefined }), /reveals none/],
    "signs another game's transcript": [() => ({ gameId: 2n }), /is that of game 1/],
    "signs the result under island-v0": [() => ({ rules: "island-v0" }), /rules are island-v1/],
    "signs other seats": [
      ({ seats }) => ({ seats: seats.map((seat) => ({ ...seat, kind: "player" })) }),
      /seats are not/,
    ],
    "signs other ballots": [() => ({ ballots: [] }), /ballots are not those that count/],
    "signs other winners": [() => ({ winners: ["ASH", "HOST"] }), /The referee names ASH and HOST/],
    "signs no transcript": [() => ({ transcriptHash: pad("0x00") }), /signed none/],
  };
  for (const [what, [cheat, finding]] of Object.entries(CHEATS)) {
    it(`catches a referee that ${what}`, async () => {
      const transcript = honest();
      const changes = cheat(transcript);
      const isOfResult = what.startsWith("signs") && changes !== transcript;
      const { outcome, findings } = await replay(transcript, COMMITMENT, isOfResult ? changes : {});
      expect(findings.join("\n")).to.match(finding);
      expect(outcome).to.equal("failed");
    });
  }

  it("is never clean for a referee that committed to nothing", async () => {
    for (const transcript of [otherSecret(), { ...honest(), version: 1, house: undefined }])
      expect(await replay(transcript, null)).to.include({ outcome: "partial", hasCheckedBots: false });
  });

  it("checks all but the house's moves in a game of release 8375ef9", async () => {
    const { message } = JSON.parse(fixture("8375ef9/games.json"))[0].proposal.result;
    const transcripts = () => toBytes(fixture("8375ef9/transcript.json"));
    const { outcome, findings } = await replayResult({ ruleSets, transcripts }, { ...message, gameId: 1n }, null);
    expect(findings.join(" ")).to.match(/^Every delivery, count and winner follows.*version 1 has no secret/);
    expect(outcome).to.equal("partial");
  });
});
