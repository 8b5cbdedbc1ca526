import { expect } from "chai";
import { zeroAddress } from "viem";
import { missingSigners } from "../../oracle/deployment/rotate/signatures.ts";
import { isDone, proposeRotation, requireLive } from "../../oracle/deployment/rotate/current-keys.ts";

const [escrow, operator, approver, next] = ["1", "2", "3", "4"].map((digit) => `0x${digit.repeat(40)}`);
const current = { pins: { chainId: 8453, escrow }, operator, approver, nonce: 3n, now: 60 };
const rotation = proposeRotation(current, { operator: next, hours: 2 });

describe("a rotation", () => {
  it("keeps the key that is left out, and takes its nonce and its time from the chain", () => {
    expect(rotation).to.deep.equal({
      version: 1,
      chainId: 8453,
      escrow,
      message: { operator: next, approver, nonce: 3n, deadline: 7_260 },
      signatures: { operator: null, approver: null },
    });
  });

  it("is not proposed where it would be refused", () =>
    expect(() => proposeRotation(current, { operator, hours: 2 })).to.throw(/keys already/));

  it("names those who have yet to sign", () => {
    const states = [{}, { operator: "0x01" }, { operator: "0x01", approver: "0x02" }];
    const missing = states.map((signatures) => missingSigners({ ...rotation, signatures }));
    expect(missing).to.deep.equal(["the operator and the approver", "the approver", ""]);
  });

  it("is done only once its own escrow has its keys, and its nonce is used", () => {
    const after = { ...current, operator: next, nonce: 4n };
    expect(isDone(rotation, after)).to.equal(true);
    for (const other of [{ nonce: 3n }, { operator }, { pins: { chainId: 84532, escrow } }])
      expect(isDone(rotation, { ...after, ...other }), Object.keys(other)[0]).to.equal(false);
  });
});

describe("a rotation is refused", () => {
  const check = (changes, other) =>
    requireLive({ ...rotation, message: { ...rotation.message, ...changes }, ...other }, current);

  it("only past its deadline", () => {
    check({ deadline: 60 });
    expect(() => check({ deadline: 59 })).to.throw(/expired at 1970-01-01 00:00 UTC/);
  });

  for (const [name, error, changes, other] of [
    ["for another chain", /on chain 84532, not for/, {}, { chainId: 84532 }],
    ["for another escrow", /not for/, {}, { escrow: operator }],
    ["after another rotation", /has nonce 2, and the escrow's is now 3/, { nonce: 2n }],
    ["for a later nonce", /has nonce 4/, { nonce: 4n }],
    ["to one key", /are both/, { operator: approver }],
    ["to no key", /zero address/, { approver: zeroAddress }],
    ["to the same keys", /keys already/, { operator }],
    ["that makes the server's key the approver", /is the current operator/, { approver: operator }],
  ])
    it(name, () => expect(() => check(changes, other)).to.throw(error));
});
