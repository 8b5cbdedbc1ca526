// The sender's decisions, with no chain, no database and no waiting.
import { expect } from "chai";
import * as fc from "fast-check";
import { privateKeyToAccount } from "viem/accounts";
import { OperatorKey } from "../../oracle/sender/key.ts";
import { Pacing } from "../../oracle/sender/pacing.ts";
import { plan } from "../../oracle/sender/plan.ts";

const NOW = 1_000_000;
const RETRY_MS = 60_000;
const SEED = Number(process.env.SEED ?? 1);

const callOf = (gameId, kind = "open") => ({ gameId: BigInt(gameId), cause: kind, kind });
const viewOf = (noncesSpent, { block = 101, readAt = NOW } = {}) => ({
  cursor: { head: { number: block } },
  noncesSpent,
  readAt,
});
/** Signed at block 100. */
const flightOf = (nonce, ageMs = 0) => ({
  nonce,
  gameId: "1",
  cause: "open",
  attempts: [{ hash: `0x${nonce}`, signedAt: NOW - ageMs, signedAtBlock: 100 }],
});

/** Nonces up to 4 have outcomes. */
function situation({ inFlight = [], due = [], sent, pacing = new Pacing(RETRY_MS), ...rest }) {
  if (sent) pacing.lastBroadcast = { hash: inFlight[0]?.attempts[0].hash, at: NOW, ...sent };
  return { stored: { inFlight, due, lastResolvedNonce: 4 }, pacing, blockMs: 200, now: NOW, ...rest };
}

describe("the sender's plan", () => {
  const due = [callOf(1)];
  const fresh = { inFlight: [flightOf(5)], sent: {} };
  const stuck = { inFlight: [flightOf(5, 10_000)], sent: {}, view: viewOf(5) };
  const refused = (kind, isReported = true) => ({ refusal: { kind, words: "no" }, isReported });

  for (const [name, given, expected] of [
    ["with nothing due, asks the chain nothing", {}, "wait"],
    ["with a call due, looks first", { due }, "look"],
    ["commits to it at the next nonce", { due, view: viewOf(5) }, "commit"],
    ["commits to it past nonces that someone else spent", { due, view: viewOf(9) }, "commit"],
    ["takes a resolved nonce that is unspent for a reorg", { due, view: viewOf(4) }, "reopen"],
    ["lets a key that has failed rest", { due, view: viewOf(5), keyRetryAt: NOW + 1 }, "wait"],
    ["asks that key again once it has rested", { due, view: viewOf(5), keyRetryAt: NOW }, "commit"],
    ["tests that key where there is no work to test it with", { keyRetryAt: NOW }, "testKey"],
    ["broadcasts what is stored", { inFlight: [flightOf(5)] }, "broadcast"],
    ["broadcasts it while the key rests", { inFlight: [flightOf(5)], keyRetryAt: NOW + 1 }, "broadcast"],
    ["broadcasts a new attempt at once", { ...fresh, sent: { hash: "0xold" } }, "broadcast"],
    ["then looks", { ...fresh, sent: { at: NOW - 2_999 } }, "look"],
    ["broadcasts again after 3 s", { ...fresh, sent: { at: NOW - 3_000 } }, "broadcast"],
    ["waits while it is young", { ...stuck, inFlight: [flightOf(5, 9_999)] }, "wait"],
    ["raises its fees after 10 s", stuck, "replace"],
    ["does not while the chain is halted", { ...stuck, view: viewOf(5, { block: 100 }) }, "wait"],
    ["does not for an operator without ETH", { ...stuck, sent: refused("unfunded") }, "wait"],
    ["does not while the key rests", { ...stuck, keyRetryAt: NOW + 1 }, "wait"],
    ["does after a refusal in words that it does not know", { ...stuck, sent: refused("provider") }, "replace"],
    ["does however long the look took", { ...stuck, sent: { ...refused("underpriced"), at: NOW - 9_000 } }, "replace"],
    ["reports a refusal while the nonce is unspent", { ...stuck, sent: refused("provider", false) }, "report"],
    [
      "resolves a refused send that was mined",
      { ...fresh, sent: refused("provider", false), view: viewOf(6) },
      "resolve",
    ],
    ["puts back what a reorg took out before it", { ...fresh, view: viewOf(4) }, "reopen"],
    ["fills a gap that it never signed", { inFlight: [flightOf(7)], sent: {}, view: viewOf(5) }, "fill"],
  ]) {
    it(name, () => expect(plan(situation(given)).kind).to.equal(expected));
  }

  it("gives a nonce up for lost only once it has been spent for 5 s", () => {
    const pacing = new Pacing(RETRY_MS);
    const isOverdue = (readAt) => plan(situation({ ...fresh, pacing, view: viewOf(6, { readAt }) })).isOverdue;
    pacing.sawSpent(5, NOW);
    pacing.sawSpent(5, NOW + 4_000);
    expect([isOverdue(NOW + 5_000), isOverdue(NOW + 5_001)]).to.deep.equal([false, true]);
    pacing.sawSpent(undefined, NOW + 5_000);
    pacing.sawSpent(5, NOW + 5_000);
    expect(isOverdue(NOW + 5_001)).to.equal(false);
  });

  it("in any situation, signs only what is safe to sign, and never leaves an idle nonce to a deferred call", () => {
    const anyone = fc.record({
      first: fc.option(fc.integer({ min: 5, max: 7 })),
      ageMs: fc.nat(20_000),
      spent: fc.option(fc.integer({ min: 3, max: 8 })),
      deferred: fc.array(fc.boolean(), { maxLength: 4 }),
      sent: fc.option(fc.record({ at: fc.integer({ min: NOW - 5_000, max: NOW }) }), { nil: undefined }),
      keyRetryAt: fc.option(fc.integer({ min: NOW - 2, max: NOW + 2 }), { nil: undefined }),
    });
    const holds = ({ first, ageMs, spent, deferred, sent, keyRetryAt }) => {
      const pacing = new Pacing(RETRY_MS);
      const due = deferred.map((_, i) => callOf(i));
      due.forEach((call, i) => deferred[i] && pacing.failedSimulation(call, NOW));
      const inFlight = first === null ? [] : [flightOf(first, ageMs)];
      const view = spent === null ? undefined : viewOf(spent);
      const action = plan(situation({ inFlight, due, view, sent, pacing, keyRetryAt }));

      const keyRests = keyRetryAt > NOW;
      const next = due[deferred.indexOf(false)];
      const mayCommit = first === null && spent > 4 && next !== undefined && !keyRests;
      expect(action.kind === "commit").to.equal(mayCommit);
      if (action.kind === "commit") expect(action.call).to.equal(next);
      if (action.kind === "replace") expect(spent).to.equal(first);
      if (action.kind === "fill") expect(spent).to.be.within(5, first - 1);
      if (action.kind === "resolve") expect(spent).to.be.above(first);
      if (action.kind === "wait") expect(action.orWaitMs).to.be.within(1, 3_000);
      if (keyRests) expect(action.kind).not.to.be.oneOf(["commit", "replace", "fill", "testKey"]);
    };
    fc.assert(fc.property(anyone, holds), { seed: SEED, numRuns: 2_000 });
  });
});

describe("the pause before a call is tried again", () => {
  /** The pause, in seconds, after each of `times` failures of one kind. */
  function pausesAfter(failure, times) {
    const pacing = new Pacing(RETRY_MS);
    return Array.from({ length: times }, () => {
      pacing[failure](callOf(1), 0);
      let seconds = 0;
      while (pacing.isDeferred(callOf(1), seconds * 1000)) seconds++;
      return seconds;
    });
  }

  it("is a minute after a revert in simulation", () => {
    expect(pausesAfter("failedSimulation", 2)).to.deep.equal([60, 60]);
  });

  it("doubles from a second where no provider answers", () => {
    expect(pausesAfter("unanswered", 8)).to.deep.equal([1, 2, 4, 8, 16, 32, 60, 60]);
  });

  it("grows to about an hour with reverts on chain, which cost gas", () => {
    expect(pausesAfter("reverted", 8).map((seconds) => seconds / 60)).to.deep.equal([0, 1, 3, 7, 15, 31, 63, 63]);
  });

  it("ends with a reorg, or once the call is no longer due", () => {
    const pacing = new Pacing(RETRY_MS);
    const calls = [callOf(1), callOf(2)];
    const deferred = () => calls.map((call) => pacing.isDeferred(call, NOW));
    for (const call of calls) pacing.failedSimulation(call, NOW);
    pacing.enterEpoch(0);
    pacing.keepOnly([calls[0]]);
    expect(deferred()).to.deep.equal([true, false]);
    pacing.enterEpoch(1);
    expect(deferred()).to.deep.equal([false, false]);
  });
});

describe("the operator's key", () => {
  it("rests twice as long after each failure, up to 15 s, and starts afresh once it signs", async () => {
    const account = privateKeyToAccount(`0x${"11".repeat(32)}`);
    let isDown = true;
    const signTransaction = (transaction) =>
      isDown ? Promise.reject(new Error("down")) : account.signTransaction(transaction);
    const clock = { now: () => 0, sleep: () => new Promise(() => {}) };
    const key = new OperatorKey({ ...account, signTransaction }, clock, new AbortController().signal);
    const restAfterTest = () =>
      key.test(8453).then(
        () => key.retryAt,
        () => key.retryAt,
      );

    const rests = [];
    for (let i = 0; i < 6; i++) rests.push(await restAfterTest());
    expect(rests).to.deep.equal([1_000, 2_000, 4_000, 8_000, 15_000, 15_000]);
    isDown = false;
    expect(await restAfterTest()).to.equal(undefined);
    isDown = true;
    expect([await restAfterTest(), key.failures]).to.deep.equal([1_000, 7]);
  });
});
