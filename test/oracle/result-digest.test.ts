import { expect } from "chai";
import * as fc from "fast-check";
import { getAddress } from "viem";
import { domainOf } from "../../oracle/protocol/typed-data.ts";
import { digestInSteps } from "../../oracle/service/result-digest.ts";
import { digestOf } from "../support/messages.ts";

const hex = (bytes) =>
  fc.uint8Array({ minLength: bytes, maxLength: bytes }).map((drawn) => `0x${Buffer.from(drawn).toString("hex")}`);
const address = hex(20).map((drawn) => getAddress(drawn));
const text = fc.oneof(fc.string({ unit: "binary", maxLength: 64 }), fc.constantFrom("", "0x12", "0x"));
const results = fc.record({
  gameId: fc.bigInt({ min: 0n, max: 2n ** 256n - 1n }),
  revision: fc.integer({ min: 1, max: 2 ** 32 - 1 }),
  rules: text,
  seats: fc.array(fc.record({ name: text, kind: text, wallet: address })),
  winners: fc.array(text),
  ballots: fc.array(fc.record({ stage: text, voter: text, target: text }), { maxLength: 140, size: "max" }),
  transcriptHash: hex(32),
  transcriptUri: text,
});

describe("a Result's digest, taken in steps", () => {
  it("is the one that ethers signs", () =>
    fc.assert(
      fc.asyncProperty(fc.record({ chainId: fc.nat(), escrow: address }), results, async (deployment, result) => {
        expect(await digestInSteps(deployment, result)).to.equal(digestOf(domainOf(deployment), "Result", result));
      }),
      { numRuns: 15, seed: Number(process.env.SEED ?? 1) },
    ));
});
