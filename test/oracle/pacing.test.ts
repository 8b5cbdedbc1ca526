// How the sender spaces its tries: at a call, and at the key.
import { expect } from "chai";
import { parseTransaction } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { OperatorKey } from "../../oracle/sender/key.ts";
import { Pacing } from "../../oracle/sender/pacing.ts";
import { callOf, NOW } from "../support/situations.ts";

const RETRY_MS = 60_000;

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
  const account = privateKeyToAccount(`0x${"11".repeat(32)}`);
  const clock = { now: () => 0, sleep: () => new Promise(() => {}) };
  const keyThat = (signTransaction) =>
    new OperatorKey({ ...account, source: "custom", signTransaction }, clock, new AbortController().signal);
  const batch = [0, 1, 2, 3].map((nonce) => ({ type: "eip1559", chainId: 8453, nonce }));

  it("gives the signatures before the first that fails, so that a key that is throttled still gets on", async () => {
    const key = keyThat((one) =>
      one.nonce === 2 ? Promise.reject(new Error("slow down")) : account.signTransaction(one),
    );
    expect((await key.sign(batch)).map((raw) => parseTransaction(raw).nonce)).to.deep.equal([0, 1]);
    await expect(key.sign(batch.slice(2))).to.be.rejectedWith("slow down");
  });

  it("gives none where one among them is of another key", async () => {
    const other = privateKeyToAccount(`0x${"22".repeat(32)}`);
    const key = keyThat((one) => (one.nonce === 1 ? other : account).signTransaction(one));
    await expect(key.sign(batch)).to.be.rejectedWith(`It signed as ${other.address}`);
  });

  it("rests twice as long after each failure, up to 15 s, and starts afresh once it signs", async () => {
    let isDown = true;
    const key = keyThat((one) => (isDown ? Promise.reject(new Error("down")) : account.signTransaction(one)));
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
