import { expect } from "chai";
import { costOf } from "../../oracle/rpc/cost.ts";

// 21,001 gas at 1,000 wei.
const PLAIN = { gasUsed: "0x5209", effectiveGasPrice: "0x3e8" };
// An L1 fee of 7 wei, a scalar of 1,500 and a constant of 9 wei.
const ISTHMUS = { ...PLAIN, l1Fee: "0x7", operatorFeeScalar: "0x5dc", operatorFeeConstant: "0x9" };
const LARGEST = { operatorFeeScalar: "0xffffffff", operatorFeeConstant: "0xffffffffffffffff" };

for (const [name, receipt, wei] of [
  ["a chain with no L1", PLAIN, 21_001_000n],
  ["fields that are null", { ...PLAIN, l1Fee: null, operatorFeeScalar: null, operatorFeeConstant: null }, 21_001_000n],
  ["Jovian with no operator fee", { ...PLAIN, l1Fee: "0x7", daFootprintGasScalar: "0x190" }, 21_001_007n],
  ["Isthmus, which rounds 31.5015 down", ISTHMUS, 21_001_047n],
  ["Isthmus, where Jovian's field is null", { ...ISTHMUS, daFootprintGasScalar: null }, 21_001_047n],
  ["Jovian", { ...ISTHMUS, daFootprintGasScalar: "0x190" }, 3_171_151_016n],
  ["Jovian, where its field is 0", { ...ISTHMUS, daFootprintGasScalar: "0x0" }, 3_171_151_016n],
  ["the largest parameters", { ...PLAIN, ...LARGEST, daFootprintGasScalar: "0x1" }, 18_455_763_934_546_782_115n],
]) {
  it(`gives a transaction's cost on ${name}`, () => expect(costOf(receipt)).to.equal(wei));
}
