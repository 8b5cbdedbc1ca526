import * as fc from "fast-check";

export const RUNS = { seed: Number(process.env.SEED ?? 20261225), numRuns: 100 };

/** Defines a test that `check` passes for each of 100 seeded values. A failure prints the smallest that it can find. */
export const holds = (name, values, check) => it(name, () => fc.assert(fc.property(values, check), RUNS));

/** A list of steps, each a few numbers from which a model makes its choices. Any list is playable, so it shrinks well. */
export const steps = (maxLength) =>
  fc.array(fc.noBias(fc.tuple(fc.nat(9_999), fc.nat(9_999), fc.nat(9_999))), { maxLength, size: "max" });

export const pick = (list, n) => list[n % list.length];

/** The items whose bit is set in `n`. */
export const subset = (list, n) => list.filter((_, i) => n & (1 << i));

export const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0n);
