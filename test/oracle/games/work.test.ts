import { expect } from "chai";
import { byUrgency, callsDue, claimFor, problemOf } from "../../../oracle/games/work.ts";
import { address, APPROVER, hash } from "../../support/model/contract.ts";
import {
  A,
  cancel,
  factsOf,
  GAME,
  onChain,
  open,
  release,
  RESULT,
  ROSTER,
  SETTLEMENT,
  withdrawal,
} from "../../support/model/facts.ts";
import { plays } from "../../support/model/game.ts";
import { holds } from "../../support/model/properties.ts";

describe("the calls that are due", () => {
  holds("are the model's after each step", plays, ({ moments }) => {
    for (const { facts, due } of moments)
      expect(callsDue(facts).map(({ functionName, args }) => [functionName, ...args])).to.deep.equal(due);
  });

  // Stored transactions and failures are matched by these strings.
  for (const [stage, messages, causes] of [
    ["none", [open(), cancel()], ["open"]],
    ["open", [release(A, hash(3))], ["refund:3"]],
    ["open", [ROSTER], ["lock:1"]],
    ["open", [cancel()], ["cancel"]],
    ["locked", [RESULT, SETTLEMENT], [`settle:${APPROVER}:${RESULT.digest}`, "refund:5"]],
    ["settled", [RESULT, SETTLEMENT], ["refund:5"]],
    ["expired", [RESULT, SETTLEMENT], ["refund:3"]],
  ]) {
    it(`for a game that is ${stage} on chain, after its ${messages.at(-1).type}, have their causes`, () => {
      expect(callsDue(factsOf(onChain(stage), messages)).map(({ cause }) => cause)).to.deep.equal(causes);
    });
  }

  it("refund a crowd fifty at a time, each call with a cause of its own", () => {
    const contract = onChain("open");
    for (let n = 200; n < 300; n++) contract.deposit(GAME, address(n));
    contract.cancel(GAME);
    const sent = [1, 2, 3].map(() => {
      const [{ cause, args }] = callsDue(factsOf(contract));
      contract.refundFor(...args);
      return [cause, args[1].length];
    });
    expect(sent).to.deep.equal([
      ["refund:3", 50],
      ["refund:53", 50],
      ["refund:103", 3],
    ]);
    expect(callsDue(factsOf(contract))).to.deep.equal([]);
  });

  it("go in the order of who is waiting", () => {
    const others = ["deposit", "refund", "open", "cancel", "lock", "settle"].map((kind) => ({ kind }));
    const kinds = [claimFor(A), ...others].sort(byUrgency).map(({ kind }) => kind);
    expect(kinds).to.deep.equal(["settle", "lock", "cancel", "open", "refund", "deposit", "claim"]);
  });
});

describe("a game's problem", () => {
  const failed = (detail) => ({ cause: "lock:1", code: "call_failed", detail, wallets: [] });
  for (const [name, stage, messages, failures, problem] of [
    ["is the latest failure of a call that is due", "open", [ROSTER], [failed("1"), failed("2")], failed("2")],
    ["ends once the call is mined", "locked", [ROSTER], [failed("1")], undefined],
    ["is a withdrawal, though that lock is no longer due", "open", [ROSTER], [withdrawal(1)], withdrawal(1)],
    ["ends when the referee gives the game up", "open", [ROSTER, cancel()], [withdrawal(1)], undefined],
  ]) {
    it(name, () => expect(problemOf(factsOf(onChain(stage), messages, failures))).to.deep.equal(problem));
  }
});
