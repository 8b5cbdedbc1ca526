import { expect } from "chai";
import * as fc from "fast-check";
import { clockSkew } from "../../oracle/doctor/clock-skew.ts";

describe("the clock's skew", () => {
  const request = { askedAt: 100_000, answeredAt: 100_500 };

  for (const [name, times, skew] of [
    ["at the limit ahead", { providerTime: 97_000 }, 0],
    ["past the limit ahead", { providerTime: 96_999 }, 2_001],
    ["at the limit behind", { providerTime: 102_500 }, 0],
    ["past the limit behind", { providerTime: 102_501 }, -2_001],
    ["with a slow reply", { providerTime: 109_000, answeredAt: 110_000 }, 0],
    ["with only an old block, which may be lag", { headTime: 10_000 }, 0],
    ["with only a block from the future", { headTime: 160_500 }, -60_000],
    ["where the provider's time speaks against its block", { providerTime: 100_000, headTime: 160_500 }, 0],
    ["with nothing to compare", {}, 0],
  ])
    it(`is ${skew} ${name}`, () => expect(clockSkew({ ...request, ...times })).to.equal(skew));

  it("is never more than the true skew, and falls short only by what one request cannot show", () => {
    const delay = fc.nat(10_000);
    const property = fc.property(fc.integer({ min: -60_000, max: 60_000 }), delay, delay, (truth, out, back) => {
      const repliedAt = 1_800_000_000_000 + out;
      const found = clockSkew({
        askedAt: repliedAt - out + truth,
        answeredAt: repliedAt + back + truth,
        providerTime: Math.floor(repliedAt / 1000) * 1000,
      });
      expect(found).to.be.within(Math.min(truth, 0), Math.max(truth, 0));
      const harmless = found === 0 ? 2_000 : 0;
      expect(Math.abs(truth - found)).to.be.at.most(Math.max(out, back) + 1_000 + harmless);
    });
    fc.assert(property, { seed: 1, numRuns: 1_000 });
  });
});
