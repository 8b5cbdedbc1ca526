import { expect } from "chai";
import * as fc from "fast-check";
import { isStuck, marketFees, replacementFees } from "../../oracle/sender/fees.ts";

const wei = fc.bigInt(0n, 10n ** 11n);

it("a replacement raises both fees by 10% or more, and stays under the ceiling", () => {
  let replaced = 0;
  fc.assert(
    fc.property(wei, wei, wei, wei, wei, (baseFee, tip, laterBaseFee, laterTip, room) => {
      const ceiling = 10n * room;
      const first = marketFees(baseFee, tip, ceiling);
      expect(first.maxPriorityFeePerGas <= first.maxFeePerGas && first.maxFeePerGas <= ceiling).to.be.ok;
      const next = replacementFees(first, marketFees(laterBaseFee, laterTip, ceiling), ceiling);
      if (!next) return;
      replaced++;
      for (const fee of ["maxFeePerGas", "maxPriorityFeePerGas"]) expect(next[fee] * 10n).to.be.above(first[fee] * 11n);
      expect(next.maxPriorityFeePerGas <= next.maxFeePerGas && next.maxFeePerGas <= ceiling).to.be.ok;
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(replaced).to.be.above(100);
});

it("a replacement follows a market that has jumped, and stops at ten times one that has not", () => {
  const calm = marketFees(100n, 10n, 10n ** 9n);
  expect(replacementFees(calm, marketFees(5000n, 10n, 10n ** 9n), 10n ** 9n)).to.deep.equal({
    maxFeePerGas: 10_010n,
    maxPriorityFeePerGas: 12n,
  });

  let last = calm;
  for (let next = calm; next; next = replacementFees(next, calm, 10n ** 9n)) last = next;
  expect(last.maxFeePerGas > 1900n && last.maxFeePerGas <= 2100n).to.be.ok;
});

it("nothing is stuck for ten seconds, or while the chain is halted", () => {
  const attempt = { signedAt: 0, signedAtBlock: 7 };
  expect([isStuck(attempt, 8, 9_999), isStuck(attempt, 8, 10_000), isStuck(attempt, 7, 2 * 3_600_000)]).to.deep.equal([
    false,
    true,
    false,
  ]);
});
