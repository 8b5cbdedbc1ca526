import { expect } from "chai";
import { askUntilFound } from "../../oracle/rpc/lag.ts";

/** Gives the answers in turn, and notes each step that is taken. */
async function play(answers, tries) {
  const steps = [];
  async function ask() {
    steps.push("ask");
    const answer = answers.shift();
    if (answer instanceof Error) throw answer;
    return answer;
  }
  function pauseMs(misses) {
    steps.push(`pause ${misses}`);
    return 1;
  }
  const beforeRetry = () => steps.push("retry");
  const outcome = await askUntilFound(ask, { tries, pauseMs, beforeRetry }).catch((error) => error);
  return { outcome, steps: steps.join(", ") };
}

describe("asking a node that may lag", () => {
  it("stops at the first answer, even where that is 0", async () => {
    expect(await play([0, 1], 3)).to.deep.equal({ outcome: 0, steps: "ask" });
  });

  it("takes an answer that comes on the last try", async () => {
    expect(await play([null, undefined, false, "found"], 4)).to.deep.equal({
      outcome: "found",
      steps: "ask, retry, pause 1, ask, retry, pause 2, ask, retry, pause 3, ask",
    });
  });

  it("gives up after the last try, without another pause", async () => {
    expect(await play([null, null, "late"], 2)).to.deep.equal({
      outcome: undefined,
      steps: "ask, retry, pause 1, ask",
    });
  });

  it("passes an error on at once", async () => {
    const refusal = new Error("refused");
    const { outcome, steps } = await play([null, refusal, "found"], 3);
    expect(outcome).to.equal(refusal);
    expect(steps).to.equal("ask, retry, pause 1, ask");
  });
});
