import { expect } from "chai";
import * as fc from "fast-check";
import { getAddress, hashTypedData, zeroAddress, zeroHash } from "viem";
import { digestOf, domainOf, typedData } from "../../oracle/protocol/typed-data.ts";
import { digestOf as digestByEthers } from "../support/messages.ts";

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

describe("an EIP-712 digest", () => {
  const deployment = { chainId: 1, escrow: zeroAddress };

  it("of a Result is the one that ethers signs", () =>
    fc.assert(
      fc.property(fc.record({ chainId: fc.nat(), escrow: address }), results, (deployment, message) => {
        const expected = digestByEthers(domainOf(deployment), "Result", message);
        expect(digestOf(deployment, { type: "Result", message })).to.equal(expected);
      }),
      { numRuns: 15, seed: Number(process.env.SEED ?? 1) },
    ));

  it("of half a surrogate pair is the one that viem signs", () => {
    const cancel = { type: "Cancel", message: { gameId: 1n, reason: "a\ud83db" } };
    expect(digestOf(deployment, cancel)).to.equal(hashTypedData(typedData(deployment, cancel)));
  });

  for (const [fault, type, message] of [
    ["a missing string", "Cancel", { gameId: 1n }],
    ["a missing number", "Cancel", { reason: "" }],
    ["a negative number", "Open", { gameId: 1n, buyIn: -1n }],
    ["a number past its type", "Roster", { gameId: 1n, revision: 2 ** 32, seats: [] }],
    ["a short hash", "Void", { gameId: 1n, resultHash: "0x12" }],
    ["a short address", "Release", { gameId: 1n, wallet: "0x12", depositTransaction: zeroHash }],
    ["a string for a list", "Roster", { gameId: 1n, revision: 1, seats: "" }],
  ])
    it(`is not given for ${fault}`, () => expect(() => digestOf(deployment, { type, message })).to.throw());
});
