import { expect } from "chai";
import { id, Wallet } from "ethers";
import { previewProposal } from "../../oracle/client/approver/review.ts";
import { gameDocument } from "../../oracle/games/document.ts";
import { BUILT_IN, tallyOf } from "../../oracle/rules/registry.ts";
import { explainTally } from "../../oracle/rules/rule-set.ts";
import { warningsOf } from "../../oracle/rules/warnings.ts";
import { digestOf, sign } from "../support/messages.ts";
import { ESCROW } from "../support/model/contract.ts";
import { A, B, factsOf, GAME, onChain, result } from "../support/model/facts.ts";
import { SHOW_OF_HANDS } from "../support/show-of-hands.ts";

// Both hands go up for the second seat.
const HANDS = ["P1", "P2"].map((voter) => ({ stage: "hands", voter, target: "P2" }));
const played = (changes) =>
  result([A, B], [B], 1, { rules: "hands-v1", ballots: HANDS, transcriptHash: id("t"), ...changes }).message;
const warned = (changes, added = [SHOW_OF_HANDS]) =>
  warningsOf(played(changes), added).map(({ code, detail }) => `${code}: ${detail}`);

/** What the approver's own check makes of the oracle's document. */
async function preview(message, oraclesWarnings, ruleSets) {
  const referee = new Wallet(id("referee"));
  const domain = { name: "IslandEscrow", version: "1", chainId: 1, verifyingContract: ESCROW };
  const [digest, signature] = [digestOf(domain, "Result", message), await sign(referee, domain, "Result", message)];
  const facts = factsOf(onChain("locked"), [{ type: "Result", message, digest, signature, signer: referee.address }]);
  facts.chain.referee = referee.address;
  const pins = { chainId: 1, escrow: ESCROW, referees: [referee.address], ruleSets };
  const game = gameDocument(pins, facts, { payouts: [], transactions: [] }, ruleSets);
  game.proposal.warnings = oraclesWarnings ?? game.proposal.warnings;
  return { ...(await previewProposal(pins, GAME, game)), proposal: game.proposal };
}

describe("the registry of rule sets", () => {
  it("has no label twice", () => {
    const labels = BUILT_IN.map(({ label }) => label);
    expect([...new Set(labels)]).to.deep.equal(labels);
  });

  for (const rules of ["hands-v1", "", "Island-v0", "constructor", "__proto__", "toString", "0", "length"]) {
    it(`does not know "${rules}"`, async () => {
      expect(tallyOf(played({ rules }))).to.equal(null);
      const { warnings, recount } = await preview(played({ rules }));
      expect([warnings.map(({ code }) => code), recount]).to.deep.equal([["not_recounted"], null]);
    });
  }

  for (const { label: rules } of BUILT_IN) {
    it(`gives programs the recount under ${rules}, and one true list of warnings`, async () => {
      const { recount, warnings, proposal } = await preview(played({ rules, ballots: [] }));
      expect([recount.ending, recount.stages[0].voters]).to.deep.equal(["no_survivor", ["P1", "P2", "BOT"]]);
      expect(warnings.map(({ code }) => code)).to.deep.equal(["ballots_disagree", "players_silent"]);
      expect(proposal.warnings).to.deep.equal(warnings);
    });
  }

  it("lets an approver and an oracle know different rules, and loses no warning of either", async () => {
    const later = await preview(played(), [{ code: "ballots_disagree", detail: "P1 won." }]);
    expect(later.warnings.map(({ code }) => code)).to.deep.equal(["not_recounted", "ballots_disagree"]);
    const earlier = await preview(played({ rules: "island-v1", ballots: [] }), [{ code: "not_recounted", detail: "" }]);
    expect(earlier.warnings.map(({ code }) => code)).to.deep.equal(["ballots_disagree", "players_silent"]);
  });

  it("shows who left a round of The Island, who led its jury, and who was silent", () => {
    const ballots = [
      ...HANDS.map((ballot) => ({ ...ballot, stage: "1" })),
      { stage: "jury", voter: "P2", target: "P1" },
    ];
    ballots.push({ stage: "2", voter: "P1", target: "BOT" }, { stage: "2", voter: "BOT", target: "P1" });
    ballots.push({ stage: "4", voter: "P1", target: "BOT" }, { stage: "4", voter: "BOT", target: "P1" });
    const { stages } = tallyOf(played({ rules: "island-v0", ballots }));
    const fates = stages.map(({ candidates }) => candidates.map(({ fate }) => fate).join(" "));
    expect(fates).to.deep.equal(["stays leaves stays", "stays stays", "stays stays", "stays stays", "leads stays"]);
    expect(stages[0].candidates[2].voters).to.deep.equal([{ name: "BOT", silent: true }]);
  });

  describe("with a second game's rules added", () => {
    it("recounts by them, for the oracle and the approver alike", async () => {
      const { warnings, tally, turnout } = await preview(played(), undefined, [SHOW_OF_HANDS]);
      expect([warnings, turnout.player]).to.deep.equal([[], { cast: 2, due: 2 }]);
      expect(explainTally(tally)).to.deep.equal(["The most hands were 2.", "P2 had them."]);
    });

    it("warns by them, with the codes that there are", () => {
      expect(warned({ winners: ["P1"] })).to.deep.equal([
        "ballots_disagree: The referee names P1, but the ballots give P2.",
      ]);
      expect(warned({ ballots: [...HANDS, { stage: "1", voter: "P2", target: "P1" }] })).to.deep.equal([
        "invalid_ballot: Dropped from the recount: P2 for P1 in stage 1 (only hands count).",
      ]);
    });

    it("takes one that throws for one that cannot recount, and lets none recount a built-in label", () => {
      const broken = { label: "hands-v1", tally: ({ nothing }) => nothing.winners };
      expect(warned({}, [broken])[0]).to.match(/^not_recounted: .*their rule set fails on it/);
      expect(warned({ rules: "island-v0" }, [{ ...SHOW_OF_HANDS, label: "island-v0" }])[0]).to.match(
        /ballots_disagree/,
      );
    });

    it("names both where it knows neither", () => {
      expect(warned({ rules: "go" })[0]).to.match(/the rules are "go", and only island-v0\b.* and hands-v1 are known/);
    });
  });
});
