import { expect } from "chai";
import { id, ZeroAddress, ZeroHash } from "ethers";
import * as fc from "fast-check";
import { derivePayout } from "../../oracle/rules/payout.ts";
import { tallyOf } from "../../oracle/rules/registry.ts";
import { explainTally } from "../../oracle/rules/rule-set.ts";
import { asTally, recount } from "../../oracle/rules/sets/island-v0.ts";
import { turnoutOf } from "../../oracle/rules/turnout.ts";
import { warningsOf } from "../../oracle/rules/warnings.ts";
import { ENDINGS } from "../support/files.ts";

const asResult = (game) => ({
  gameId: 1n,
  revision: 1,
  rules: "island-v0",
  transcriptHash: id("t"),
  transcriptUri: "",
  ...game,
});
const explainRecount = (counted) => explainTally(asTally(counted));
const codes = (game) => warningsOf(asResult(game)).map(({ code }) => code);

/** Seats are letters, and a stage's ballots are pairs of voter and target: `{ 1: "AB BA" }`. */
const game = (names, stages) => ({
  seats: [...names].map((name) => ({ name, kind: "player", wallet: id(name).slice(0, 42) })),
  ballots: Object.entries(stages).flatMap(([stage, pairs]) =>
    pairs.split(" ").map(([voter, target]) => ({ stage, voter, target })),
  ),
});
const CIRCLE = "AB BC CA";
const DEADLOCK = { 1: CIRCLE, 2: CIRCLE, 3: CIRCLE, 4: CIRCLE };

describe("the known endings", () => {
  const RULES = {
    "fewest-votes": "fewest_votes",
    finale: "finale",
    "jury-after-finale": "jury",
    "jury-of-two": "jury",
    "last-survivor": "last_survivor",
    "no-survivor": "no_survivor",
    split: "split",
  };
  it("has 22 games", () => expect(ENDINGS.length).to.equal(22));

  for (const { name, buyIn, seats, ballots, winners, expected } of ENDINGS) {
    it(`${name}: divides its pot`, () => {
      const { outcome, fee, payouts } = derivePayout({ seats, winners }, BigInt(buyIn));
      const paid = payouts.map((payout) => ({ ...payout, amount: String(payout.amount) }));
      expect({ outcome, fee: String(fee), payouts: paid }).to.deep.equal(expected);
    });

    it(`${name}: recounts to its winners, and to no others`, () => {
      const counted = recount({ seats, ballots });
      expect([counted.winners, counted.ending, counted.dropped]).to.deep.equal([
        winners,
        RULES[name.split(":")[0]],
        [],
      ]);
      for (let subset = 0; subset < 2 ** seats.length; subset++) {
        const named = seats.filter((_, i) => subset & (1 << i)).map((seat) => seat.name);
        expect(codes({ seats, ballots, winners: named }).includes("ballots_disagree")).to.equal(
          named.join() !== winners.join(),
        );
      }
    });
  }
});

describe("where the rules are silent", () => {
  it("silence and a self-vote are the same, and two in a row eject along with the most voted", () => {
    const counted = recount(game("ABCD", { 1: "AB BA CC", 2: "AB BA DB" }));
    expect(explainRecount(counted).slice(0, 2)).to.deep.equal([
      "Round 1: A, B, C, and D tied with 1 vote each, so the vote ejected nobody.",
      "Round 2: B left with 2 votes; C left after a second self-vote in a row.",
    ]);
  });

  it("two self-votes that are not in a row do not eject", () => {
    const { stages } = recount(game("ABC", { 1: "BC CB", 2: CIRCLE, 3: "BC CB", 4: CIRCLE }));
    expect(stages.flatMap(({ left }) => left)).to.deep.equal([]);
  });

  it("a game in which nobody ever votes is void after two rounds", () => {
    const counted = recount(game("ABC", {}));
    expect([counted.stages.length, explainRecount(counted).at(-1)]).to.deep.equal([
      2,
      "Nobody survived, so the game is void.",
    ]);
  });

  it("with no ballots, the finale and the jury are tied", () => {
    expect(explainRecount(recount(game("ABC", DEADLOCK))).slice(4)).to.deep.equal([
      "Finale: nobody voted.",
      "Jury: nobody voted.",
      "The jury did not decide and the ejection votes are level, so A, B, and C win together.",
    ]);
  });

  it("one juror decides", () => {
    expect(explainRecount(recount(game("ABC", { ...DEADLOCK, jury: "AC" }))).slice(5)).to.deep.equal([
      "Jury: C led with 1 vote of 1.",
      "C wins the jury's vote.",
    ]);
  });

  it("a ballot that the rules do not allow is dropped, with the reason", () => {
    const counted = recount(game("ABC", { 1: "AB AC BC CA XA", 2: "AC BA CA", 3: "BA", finale: "BA", 9: "AB" }));
    expect(counted.winners).to.deep.equal(["B"]);
    expect(
      counted.dropped.map(({ ballot, why }) => `${ballot.stage} ${ballot.voter}${ballot.target}: ${why}`),
    ).to.deep.equal([
      "1 AB: the voter has a later ballot",
      "1 XA: the voter has no vote in this stage",
      "2 AC: the target is not a candidate",
      "2 CA: the voter has no vote in this stage",
      "3 BA: the game had no such stage",
      "9 AB: the game had no such stage",
      "finale BA: the game had no such stage",
    ]);
    expect(recount(game("ABC", { ...DEADLOCK, finale: "AA", jury: "BB" })).dropped.map(({ why }) => why)).to.deep.equal(
      Array(2).fill("nobody may name themselves"),
    );
  });
});

describe("warnings", () => {
  it("each warning is raised by its own cause alone", () => {
    const clean = { ...game("ABC", { ...DEADLOCK, finale: "BA" }), winners: ["a"] };
    const withWinner = (kind) => ({ seats: [{ ...clean.seats[0], kind }, ...clean.seats.slice(1)] });
    const causes = {
      ballots_disagree: { winners: ["B"] },
      invalid_ballot: { ballots: [...clean.ballots, { stage: "jury", voter: "A", target: "B" }] },
      players_silent: game("ABC", { ...DEADLOCK, 2: "AA", finale: "BA" }),
      not_recounted: { rules: "daishi", winners: ["B"] },
      revised: { revision: 2 },
      host_wins: withWinner("host"),
      house_bot_wins: withWinner("house"),
      no_transcript: { transcriptHash: ZeroHash },
    };
    expect(codes(clean)).to.deep.equal([]);
    for (const [code, change] of Object.entries(causes)) expect(codes({ ...clean, ...change })).to.deep.equal([code]);
  });
});

describe("the players' silence", () => {
  /** H is the host, and Z a house bot. The referee names whoever the ballots give. */
  function played(names, stages, rules = "island-v0") {
    const { seats, ballots } = game(names, stages);
    for (const seat of seats) seat.kind = { H: "host", Z: "house" }[seat.name] ?? "player";
    return asResult({ seats, ballots, rules, winners: recount({ seats, ballots }).winners });
  }
  const silence = (...given) => warningsOf(played(...given)).find(({ code }) => code === "players_silent")?.detail;

  for (const rules of ["island-v0", "island-v1"]) {
    it(`is told where only the host was heard, under ${rules}`, () => {
      const deaf = ["HABCDE", { 1: "HA", 2: "HB" }, rules];
      expect(silence(...deaf)).to.include(
        "In round 1, players cast 0 of 5 ballots due. In round 2, players cast 0 of 4 ballots due. B, C, D, and E left",
      );
      const result = played(...deaf);
      expect(turnoutOf(result.seats, tallyOf(result).stages)).to.deep.equal({
        player: { cast: 0, due: 9 },
        host: { cast: 2, due: 2 },
        house: { cast: 0, due: 0 },
      });
    });
  }

  it("is told where most players missed a round, or all missed the finale or the jury", () => {
    expect(silence("ABC", { 1: "AB", 2: "AC CA", 3: "AC" })).to.include("In round 1, players cast 1 of 3");
    expect(silence("ABC", { ...DEADLOCK, jury: "BA" })).to.match(
      /^In the finale, players cast 0 of 3 ballots due. Check/,
    );
    expect(silence("ABZ", { 1: "AZ BZ", 2: "AB BA", 3: "AB BA", 4: "AB BA", jury: "ZA" })).to.match(
      /^In the jury, players cast 0 of 2/,
    );
  });

  it("is told where it put one player out, but not where that player chose to go", () => {
    expect(silence("ABC", { 1: "AB BA", 2: "AB BA", 3: "AB" })).to.match(/^C left the game after missing two votes/);
    expect(silence("ABC", { 1: "AB BA CC", 2: "AB BA CC", 3: "AB" })).to.equal(undefined);
  });

  it("is not told for one missed ballot, a thin jury, a silent host or bot, or a refund", () => {
    expect(silence("ABC", { ...DEADLOCK, 2: "AB BA", finale: "AB BA", jury: "CA" })).to.equal(undefined);
    expect(silence("AHZ", { 1: "AH", 2: "AZ" })).to.equal(undefined);
    expect(silence("ABC", {})).to.equal(undefined);
  });
});

describe("any game", () => {
  const NAMES = [..."ABCDEF"];
  const STAGES = ["1", "2", "3", "4", "finale", "jury"];
  const games = fc
    .tuple(
      fc.array(fc.constantFrom("player", "host", "house"), { minLength: 1, maxLength: 5 }),
      fc.array(fc.nat(6), { minLength: 36, maxLength: 36 }),
    )
    .map(([kinds, choices]) => {
      const seats = ["player", ...kinds].map((kind, i) => ({
        name: NAMES[i],
        kind,
        wallet: kind === "house" ? ZeroAddress : id(NAMES[i]).slice(0, 42),
      }));
      const ballots = STAGES.flatMap((stage, s) =>
        seats.map(({ name }, i) => ({ stage, voter: name, target: NAMES[choices[s * 6 + i]] })),
      );
      return { seats, ballots: ballots.filter(({ target }) => target) };
    });
  const holds = (name, ...property) =>
    it(name, () => fc.assert(fc.property(games, ...property), { seed: 20261225, numRuns: 500 }));

  holds("is won by survivors, and by nobody only where there are none", (game) => {
    const { stages, winners } = recount(game);
    const left = stages.flatMap((stage) => stage.left.map(({ name }) => name));
    expect(new Set(left).size).to.equal(left.length);
    expect(winners.every((name) => !left.includes(name))).to.be.ok;
    expect(winners.length === 0).to.equal(left.length === game.seats.length);
  });

  holds("ends the same whatever the order of seats and ballots, and the case of names", ({ seats, ballots }) => {
    const shuffled = {
      seats: seats.toReversed(),
      ballots: ballots.toReversed().map((ballot) => ({ ...ballot, voter: ballot.voter.toLowerCase() })),
    };
    expect(recount(shuffled).winners.sort()).to.deep.equal(recount({ seats, ballots }).winners);
  });

  holds("counts or drops each ballot, and ends the same without the dropped ones", ({ seats, ballots }) => {
    const { stages, dropped, winners } = recount({ seats, ballots });
    expect(stages.flatMap(({ votes }) => votes).filter(({ silent }) => !silent).length + dropped.length).to.equal(
      ballots.length,
    );
    const again = recount({
      seats,
      ballots: ballots.filter((ballot) => !dropped.some((drop) => drop.ballot === ballot)),
    });
    expect([again.winners, again.dropped]).to.deep.equal([winners, []]);
  });

  holds(
    "pays out the whole pot, in shares within a unit of each other, and never to a bot",
    fc.bigInt(1n, 10n ** 12n),
    (game, buyIn) => {
      const { winners } = recount(game);
      fc.pre(winners.length > 0);
      const { payouts, fee } = derivePayout({ ...game, winners }, buyIn);
      const pot = buyIn * BigInt(game.seats.filter(({ kind }) => kind !== "house").length);
      expect([payouts.reduce((sum, { amount }) => sum + amount, fee), fee]).to.deep.equal([pot, pot / 10n]);
      expect(
        payouts.every(({ wallet, amount }) => wallet !== ZeroAddress && [0n, 1n].includes(payouts[0].amount - amount)),
      ).to.be.ok;
    },
  );
});
