import { expect } from "chai";
import { admit, isRenewal, isRepeat } from "../../../oracle/games/admission.ts";
import { address, APPROVER, hash } from "../../support/model/contract.ts";
import {
  A,
  B,
  BUY_IN,
  C,
  cancel,
  D,
  factsOf,
  GAME,
  LIMITS,
  onChain,
  open,
  rejection,
  release,
  RESULT,
  result,
  ROSTER,
  roster,
  seatsOf,
  SETTLEMENT,
  settlement,
  voiding,
} from "../../support/model/facts.ts";
import { plays } from "../../support/model/game.ts";
import { holds } from "../../support/model/properties.ts";
import { answerOf } from "../../support/model/refusals.ts";

const answer = (facts, signed) => answerOf(() => admit(facts, signed, LIMITS));

describe("admission", () => {
  holds("takes exactly the messages that the model takes", plays, ({ offers }) => {
    for (const { facts, signed, taken } of offers) {
      const given = answer(facts, signed);
      expect(given === "taken", `${signed.type}: ${given}`).to.equal(taken);
    }
  });

  const revised = result([A, B], [B], 2);
  const renamed = seatsOf([A, B]).map((seat) => ({ ...seat, name: `${seat.name}x` }));
  const refundOfC = onChain("open", (contract) => contract.refundFor(GAME, [C]));
  for (const [name, code, stage, held, signed] of [
    ["the least buy-in", "taken", "none", [], open(LIMITS.minBuyIn)],
    ["a buy-in below it", "invalid_message", "none", [], open(LIMITS.minBuyIn - 1n)],
    ["a buy-in above the most", "invalid_message", "none", [], open(LIMITS.maxBuyIn + 1n)],
    ["a Roster before any Open", "unknown_game", "none", [], ROSTER],
    ["an Open with another buy-in", "conflict", "none", [open()], open(BUY_IN - 1n)],
    ["another referee's Cancel", "wrong_referee", "open", [], { ...cancel(), signer: address(80) }],
    ["a Release of a wallet with no deposit", "not_a_depositor", "open", [], release(D, hash(3))],
    ["a Release of another transaction", "conflict", "open", [], release(A, hash(4))],
    ["a Roster with a released wallet", "not_a_depositor", "open", [release(A, hash(3))], ROSTER],
    ["a second Roster while the first is locking", "wrong_status", "open", [ROSTER], roster([A, C], 2)],
    ["a Result with other wallets", "roster_mismatch", "locked", [ROSTER], result([A, C], [A])],
    ["a Result with other names", "roster_mismatch", "locked", [ROSTER], result([A, B], [], 1, { seats: renamed })],
    ["another Result of the same revision", "conflict", "locked", [RESULT], result([A, B], [B])],
    ["a revision of an approved Result", "wrong_status", "locked", [RESULT, SETTLEMENT], revised],
    ["an approval of a replaced Result", "stale_approval", "locked", [RESULT, revised], SETTLEMENT],
    ["a Rejection of a replaced Result", "stale_approval", "locked", [RESULT, revised], rejection(RESULT.digest)],
    [
      "an approval of other winners",
      "stale_approval",
      "locked",
      [RESULT],
      settlement(RESULT, APPROVER, { winners: [B] }),
    ],
    ["a Void of a Result that has a winner", "stale_approval", "locked", [RESULT], voiding(RESULT.digest)],
    ["a Cancel after the lock", "wrong_status", "locked", [ROSTER], cancel()],
    ["a Void after the approval", "wrong_status", "locked", [RESULT, SETTLEMENT], voiding()],
    [
      "a Cancel of an approved game whose lock a reorg took out",
      "wrong_status",
      "open",
      [ROSTER, RESULT, SETTLEMENT],
      cancel(),
    ],

    // A restored database lacks messages whose effect is on chain.
    ["the Open of a settled game", "taken", "settled", [], open()],
    ["its Roster", "taken", "settled", [], ROSTER],
    ["a Roster that it was not locked with", "roster_mismatch", "settled", [], roster([A, C])],
    ["its Result", "taken", "settled", [revised], RESULT],
    ["a Result that it was not settled on", "wrong_status", "settled", [], revised],
    ["its approval", "taken", "settled", [RESULT, revised], SETTLEMENT],
    ["its approval before its Result", "wrong_status", "settled", [], SETTLEMENT],
    ["a Void of it", "wrong_status", "settled", [RESULT], voiding()],
    ["the Void of a cancelled game", "taken", "cancelled", [], voiding()],
    ["a second reason for its cancel", "wrong_status", "cancelled", [voiding()], cancel()],
    ["the Release of a refunded deposit", "taken", refundOfC, [], release(C, hash(5))],
  ]) {
    it(`${name}: ${code}`, () => {
      const contract = typeof stage === "string" ? onChain(stage) : stage;
      expect(answer(factsOf(contract, held), signed)).to.equal(code);
    });
  }

  it("a repeat is the same message from the same signer", () => {
    const facts = factsOf(onChain("locked"), [RESULT, SETTLEMENT]);
    const again = [{ ...SETTLEMENT, signature: "0x01" }, settlement(RESULT, address(80)), revised];
    expect(again.map((signed) => isRepeat(facts, signed))).to.deep.equal([true, false, false]);
  });

  it("a new signature renews an approval only once the old one has failed", () => {
    const failure = { cause: `settle:${APPROVER}:${RESULT.digest}`, code: "call_failed", detail: "", wallets: [] };
    const renews = (failures, signature) =>
      isRenewal(factsOf(onChain("locked"), [RESULT, SETTLEMENT], failures), { ...SETTLEMENT, signature });
    expect(renews([failure], "0x01")).to.equal(true);
    expect(renews([failure], SETTLEMENT.signature)).to.equal(false);
    expect(renews([], "0x01")).to.equal(false);
  });
});
