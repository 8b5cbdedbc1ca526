// Logs are decoded without viem where that is faster, so viem is the reference.
import { expect } from "chai";
import * as fc from "fast-check";
import { bytesToHex, decodeEventLog, encodeAbiParameters, encodeEventTopics, getAddress, zeroHash } from "viem";
import { escrowAbi } from "../../oracle/escrow/contract.ts";
import { decodeLog } from "../../oracle/escrow/logs.ts";
import { checksummed } from "../../oracle/protocol/checksum.ts";

const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length }).map((value) => bytesToHex(value));
const VALUES = {
  uint256: fc.bigInt(0n, 2n ** 256n - 1n),
  bytes32: bytes(32),
  address: bytes(20),
  "address[]": fc.array(bytes(20)),
};
const PLACE = { serial: 2, blockNumber: 3, blockHash: zeroHash, logIndex: 4, timestamp: 5, transactionHash: zeroHash };

it("an address in any case gets the checksum that viem gives it", () => {
  fc.assert(
    fc.property(bytes(20), (lower) => {
      const right = getAddress(lower);
      for (const typed of [lower, lower.toUpperCase(), lower.slice(2), right])
        expect(checksummed(typed)).to.equal(right);
    }),
    { seed: 1, numRuns: 2_000 },
  );
});

for (const { name, inputs } of escrowAbi.filter(({ type }) => type === "event")) {
  const rest = inputs.filter(({ indexed }) => !indexed);
  const logs = fc.record(Object.fromEntries(inputs.map(({ name, type }) => [name, VALUES[type]]))).map((args) => ({
    topics: encodeEventTopics({ abi: escrowAbi, eventName: name, args }),
    data:
      rest.length > 0
        ? encodeAbiParameters(
            rest,
            rest.map(({ name }) => args[name]),
          )
        : "0x",
  }));

  it(`${name} is decoded as viem decodes it, and refused where its data is cut short`, () => {
    fc.assert(
      fc.property(logs, (log) => {
        const { args } = decodeEventLog({ abi: escrowAbi, ...log });
        expect(decodeLog({ ...PLACE, ...log })).to.deep.equal({ ...PLACE, name, ...args });
        if (rest.length > 0) expect(() => decodeLog({ ...PLACE, ...log, data: log.data.slice(0, -2) })).to.throw();
      }),
      { seed: 1, numRuns: 50 },
    );
  });
}
