// Where a burst has many signatures, the oracle uses libsecp256k1 in place of viem. The two must never differ.
import { expect } from "chai";
import { SigningKey } from "ethers";
import * as fc from "fast-check";
import { concat, toHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { recoverSigner } from "../../oracle/protocol/signatures.ts";
import { recoverQuickly } from "../../oracle/protocol/recover.ts";
import { localAccount } from "../../oracle/settings/keys/local.ts";
import { RUNS } from "../support/model/properties.ts";

const N = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
const wordOf = (number) => toHex(number, { size: 32 });
const scalars = fc.bigInt(1n, N - 1n).map(wordOf);
const words = fc.oneof(scalars, fc.constantFrom(0n, 1n, N - 1n, N, 2n ** 256n - 1n).map(wordOf));

it("each form of a key's signature gives the signer that viem finds", () =>
  fc.assert(
    fc.asyncProperty(scalars, words, async (key, digest) => {
      const { r, s, yParity, serialized, compactSerialized } = new SigningKey(key).sign(digest);
      const highS = concat([r, wordOf(N - BigInt(s)), toHex(28 - yParity)]);
      const expected = await recoverSigner(digest, serialized);
      expect(expected.signature).to.equal(serialized);
      for (const form of [serialized, compactSerialized, highS, concat([r, s, `0x0${yParity}`])])
        expect(await recoverQuickly(digest, form)).to.deep.equal(expected);
    }),
    RUNS,
  ));

const endings = fc.constantFrom("0x", "0x00", "0x1b", "0x1c", "0x1d", "0x1b00");

it("bytes that no key has signed give what viem gives", () =>
  fc.assert(
    fc.asyncProperty(words, fc.tuple(words, words, endings).map(concat), async (digest, bytes) => {
      expect(await recoverQuickly(digest, bytes)).to.deep.equal(await recoverSigner(digest, bytes));
    }),
    RUNS,
  ));

const transactions = fc.record({
  type: fc.constantFrom("eip1559", "legacy"),
  chainId: fc.constantFrom(8453, 84532),
  nonce: fc.nat(),
  gas: fc.bigInt(0n, 30_000_000n),
  data: fc.uint8Array().map((bytes) => toHex(bytes)),
});

it("a key signs a transaction to the very bytes that viem does", () =>
  fc.assert(
    fc.asyncProperty(scalars, transactions, async (key, transaction) => {
      const expected = await privateKeyToAccount(key).signTransaction(transaction);
      expect(await localAccount(key).signTransaction(transaction)).to.equal(expected);
    }),
    { ...RUNS, numRuns: 500 },
  ));
