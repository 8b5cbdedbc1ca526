import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { parse } from "graphql";
import { Gate, GATE_WIDTH } from "../../oracle/http/gate.ts";
import { executeLoaded } from "../../oracle/http/graphql/execute.ts";
import { SCHEMA } from "../../oracle/http/graphql/schema.ts";

const numbers = (count) => Array.from({ length: count }, (_, i) => i);

describe("the gate", () => {
  it("begins steps in order, and lets the event loop run between any two", async () => {
    const gate = new Gate();
    const seen = [];
    const steps = numbers(3).map(async (i) => {
      await gate.nextStep();
      seen.push(i);
      await setImmediate();
      seen.push("loop");
    });
    await Promise.all(steps);
    expect(seen).to.deep.equal([0, "loop", 1, "loop", 2, "loop"]);
  });

  it("runs a few jobs at a time, and a newcomer's ahead of another client's backlog", async () => {
    const gate = new Gate();
    const begun = [];
    let [running, most] = [0, 0];
    const job = (client) =>
      gate.admit(client, async () => {
        begun.push(client);
        most = Math.max(most, ++running);
        await gate.nextStep();
        running--;
      });
    await Promise.all([...numbers(20).map(() => job("greedy")), job("modest")]);
    expect([most, begun.indexOf("modest"), begun.length]).to.deep.equal([GATE_WIDTH, GATE_WIDTH, 21]);
  });

  it("loses no place to a job that throws", async () => {
    const gate = new Gate();
    const fail = () => {
      throw new Error("refused");
    };
    await Promise.all(numbers(2 * GATE_WIDTH).map(() => expect(gate.admit("one", fail)).to.be.rejectedWith("refused")));
    expect(await gate.admit("one", () => 7)).to.equal(7);
  });
});

describe("a GraphQL list", () => {
  it("is executed an item at a time, with a pause before each", async () => {
    const seen = [];
    const games = numbers(3).map((i) => ({
      get id() {
        seen.push(i);
        return i;
      },
    }));
    const rootValue = { related: new Map([["games", games]]) };
    const pause = () => setImmediate().then(() => seen.push("pause"));
    const { data } = await executeLoaded({ schema: SCHEMA, document: parse("{ games { id } }"), rootValue }, pause);
    expect(data.games.map(({ id }) => id)).to.deep.equal(["0", "1", "2"]);
    expect(seen).to.deep.equal(["pause", 0, "pause", 1, "pause", 2]);
  });
});
