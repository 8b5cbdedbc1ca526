import { expect } from "chai";
import { Quotes } from "../../oracle/sender/quotes.ts";
import { callOf, GAS, NOW, quotesOf } from "../support/situations.ts";

const PURSE = { noncesSpent: 0, balance: 1n, tip: 0n };
const [lock, refund, other] = [callOf(1, "lock"), callOf(1, "refund"), callOf(2, "lock")];
const usable = (quotes, now = NOW) => [lock, refund, other].filter((call) => quotes.estimateOf(call, now));

describe("the sender's quotes", () => {
  it("serve for a second", () => {
    const quotes = quotesOf([lock, other]);
    expect([usable(quotes, NOW + 999), usable(quotes, NOW + 1_000)]).to.deep.equal([[lock, other], []]);
  });

  it("hold one simulation for each lane", () => {
    const quotes = quotesOf([lock, other]);
    quotes.answer(quotes.ask([refund], NOW), [{ call: refund, gas: GAS }], PURSE, NOW);
    expect(usable(quotes)).to.deep.equal([refund, other]);
  });

  for (const [cause, happen, left] of [
    ["its lane has sent something", (quotes) => quotes.forgetLanesOf([refund]), [other]],
    ["its lane was asked about again", (quotes) => quotes.ask([lock], NOW), [other]],
    ["a minute", (quotes) => quotes.forgetOld(NOW + 60_000), []],
    ["a reorg", (quotes) => quotes.forgetAll(), []],
  ]) {
    it(`drop an answer that comes after ${cause}`, () => {
      const quotes = new Quotes();
      const quote = quotes.ask([lock, other], NOW);
      happen(quotes);
      const estimates = [lock, other].map((call) => ({ call, gas: GAS }));
      quotes.answer(quote, estimates, PURSE, NOW);
      expect(usable(quotes)).to.deep.equal(left);
    });
  }
});
