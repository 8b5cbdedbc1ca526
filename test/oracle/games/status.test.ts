import { expect } from "chai";
import { ZeroHash } from "ethers";
import { gameDocument } from "../../../oracle/games/document.ts";
import { ledgerOf } from "../../../oracle/games/ledger.ts";
import { statusesAhead } from "../../../oracle/games/outlook.ts";
import { chainStatusAt, finalityOf, statusOf } from "../../../oracle/games/status.ts";
import { changesSince } from "../../../oracle/games/trail.ts";
import { address, APPROVER, ESCROW, histories } from "../../support/model/contract.ts";
import {
  A,
  B,
  C,
  cancel,
  factsOf,
  GAME,
  onChain,
  open,
  rejection,
  RESULT,
  result,
  ROSTER,
  SETTLEMENT,
  voiding,
  withdrawal,
} from "../../support/model/facts.ts";
import { plays } from "../../support/model/game.ts";
import { holds } from "../../support/model/properties.ts";

const documentOf = (facts) => gameDocument({ chainId: 1, escrow: ESCROW }, facts, { payouts: [], transactions: [] });

describe("a game's status", () => {
  holds("on chain is the contract's, in the seconds around its deadline", histories, (contract) => {
    for (const game of ledgerOf(contract.events).games.values()) {
      for (const seconds of [-1, 0, 1]) {
        contract.now = game.deadline + seconds;
        expect(chainStatusAt(game, contract.now)).to.equal(contract.status(game.gameId));
      }
    }
  });

  holds("is the model's after each step", plays, ({ moments }) => {
    expect(moments.map(({ facts }) => statusOf(facts))).to.deep.equal(moments.map(({ status }) => status));
  });

  holds("is in its document, with the latest result", plays, ({ moments }) => {
    for (const { facts, status, resultHash } of moments) {
      const game = documentOf(facts);
      expect([game.status, game.proposal?.resultHash]).to.deep.equal([status, resultHash]);
    }
  });

  const rotatedAwayAndBack = (contract) => contract.rotate(address(80)) && contract.rotate(APPROVER);
  const lastSecond = (contract) => (contract.now = contract.games.get(GAME).deadline);
  for (const [when, status, contract, messages, failures] of [
    ["cancelled before it is mined", "cancelling", onChain("none"), [open(), cancel()]],
    ["a player withdrew from its Roster", "open", onChain("open"), [ROSTER], [withdrawal(1)]],
    [
      "its lock failed for another cause",
      "locking",
      onChain("open"),
      [ROSTER],
      [{ ...withdrawal(1), code: "call_failed" }],
    ],
    ["its lock was mined after the Cancel", "cancelling", onChain("locked"), [ROSTER, cancel()]],
    ["a reorg took out the lock of an approved game", "locking", onChain("open"), [ROSTER, RESULT, SETTLEMENT]],
    ["a reorg locked other seats than its Result's", "locked", onChain("locked"), [result([A, C], [A])]],
    [
      "a rejected result was revised",
      "awaiting_approval",
      onChain("locked"),
      [RESULT, rejection(RESULT.digest), result([A, B], [B], 2)],
    ],
    ["its approver is back after a rotation", "settling", onChain("locked", rotatedAwayAndBack), [RESULT, SETTLEMENT]],
    ["it is approved, in its last second", "settling", onChain("locked", lastSecond), [RESULT, SETTLEMENT]],
    ["it is approved, a second later", "expired", onChain("expired"), [RESULT, SETTLEMENT]],
    ["it was settled in spite of a Void", "settled", onChain("settled"), [RESULT, voiding()]],
  ]) {
    it(`is ${status} where ${when}`, () => expect(statusOf(factsOf(contract, messages, failures))).to.equal(status));
  }

  it("is never told as rejected for the reason of a Void", () => {
    const facts = factsOf(onChain("locked"), [RESULT, rejection(ZeroHash), voiding()]);
    const told = changesSince(facts, [], { ruleSets: [] }).map(({ status }) => status);
    expect(told).to.deep.equal(["open", "locked", "awaiting_approval", "cancelling"]);
  });

  it("a block is safe or finalized up to and including the chain's mark", () => {
    const finalities = [10, 11, 20, 21].map((block) => finalityOf(block, { finalizedBlock: 10, safeBlock: 20 }));
    expect(finalities).to.deep.equal(["finalized", "safe", "safe", "latest"]);
  });
});

describe("a game's outlook", () => {
  holds("has every status that the game later comes to", plays, ({ moments }) => {
    for (const [i, { facts, status, resultHash, isCancelledByReferee }] of moments.entries()) {
      const progress = { status, pot: facts.chain?.pot ?? 0n, proposal: resultHash ? { resultHash } : null };
      const later = moments.slice(i).map((moment) => moment.status);
      expect([...statusesAhead(progress, !isCancelledByReferee)]).to.include.members(later);
    }
  });

  const ENDS = ["cancelling", "cancelled", "expired"];
  const DECISION = ["awaiting_approval", "rejected", "settling", "settled", ...ENDS];
  for (const [name, game, mayBeVoid, ahead] of [
    ["a locked game cannot reopen", { status: "locked" }, true, ["locked", ...DECISION]],
    ["an approval can be taken back, but not the result", { status: "settling" }, true, DECISION],
    ["a referee's Cancel is final", { status: "cancelling", pot: 0n }, false, ENDS],
    [
      "a Void before the result leads back to the lock",
      { status: "cancelling", pot: 2n, proposal: null },
      true,
      ["locked", ...DECISION],
    ],
    ["a Void after the result does not", { status: "cancelling", pot: 2n, proposal: {} }, true, DECISION],
    ...["settled", "cancelled", "expired"].map((status) => [`nothing follows ${status}`, { status }, true, [status]]),
  ]) {
    it(name, () => expect([...statusesAhead(game, mayBeVoid)]).to.have.members(ahead));
  }
});
