import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { inSlowLane, LANE_WIDTH, takeTurn } from "../../oracle/service/turns.ts";

const numbers = (count) => Array.from({ length: count }, (_, i) => i);

describe("turns", () => {
  it("go in order, and the event loop turns after each one that uses up a slice", async () => {
    const seen = [];
    const holdThread = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6);
    const turns = numbers(3).map(async (i) => {
      await takeTurn();
      await Promise.resolve();
      holdThread();
      seen.push(i);
      await setImmediate();
      seen.push("loop");
    });
    await Promise.all(turns);
    expect(seen).to.deep.equal([0, "loop", 1, "loop", 2, "loop"]);
  });
});

describe("the slow lane", () => {
  it("runs a few jobs at a time, and a newcomer's ahead of another client's backlog", async () => {
    const begun = [];
    let [running, most] = [0, 0];
    const job = (client) =>
      inSlowLane(client, async () => {
        begun.push(client);
        most = Math.max(most, ++running);
        await takeTurn();
        running--;
      });
    await Promise.all([...numbers(20).map(() => job("greedy")), job("modest")]);
    expect([most, begun.indexOf("modest"), begun.length]).to.deep.equal([LANE_WIDTH, LANE_WIDTH + 1, 21]);
  });

  it("loses no place to a job that throws", async () => {
    const fail = () => {
      throw new Error("refused");
    };
    await Promise.all(numbers(2 * LANE_WIDTH).map(() => expect(inSlowLane("one", fail)).to.be.rejectedWith("refused")));
    expect(await inSlowLane("one", () => 7)).to.equal(7);
  });
});
