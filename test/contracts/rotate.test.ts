import { anyValue } from "@nomicfoundation/hardhat-ethers-chai-matchers/withArgs";
import { expect } from "chai";
import {
  alice,
  approver,
  ethers,
  newApprover,
  newOperator,
  operator,
  referee,
  stranger,
  time,
} from "./support/chain.ts";
import { BUY_IN, escrow, freshEscrow, GAME, lockGame, NEVER, rotation, settle } from "./support/escrow.ts";
import { expectError, expectLogs, expectValues } from "./support/expectations.ts";
import { rotationDigest } from "./support/signatures.ts";

describe("rotate", () => {
  const rotate = async (...args) => escrow.connect(stranger).rotate(...(await rotation(...args)));
  const keys = () => Promise.all([escrow.operator(), escrow.approver(), escrow.rotationNonce()]);

  beforeEach(freshEscrow);

  it("replaces both keys when both sign, whoever sends it", async () => {
    await expectLogs(rotate(newOperator, newApprover), ["Rotated", newOperator, newApprover]);

    expectValues(await keys(), [newOperator, newApprover, 1]);
  });

  it("replaces one key at a time", async () => {
    await rotate(newOperator, approver);
    await rotate(newOperator, newApprover, { signers: [newOperator, approver] });

    expectValues(await keys(), [newOperator, newApprover, 2]);
  });

  it("takes the old operator's powers away", async () => {
    await rotate(newOperator, approver);

    await expectError(escrow.open(GAME, BUY_IN, referee), "NotOperator", operator, newOperator);
    await expect(escrow.connect(newOperator).open(GAME, BUY_IN, referee)).to.emit(escrow, "Opened");
  });

  it("sends a running game to the new approver", async () => {
    await lockGame();
    await rotate(operator, newApprover);

    await expectError(settle([alice]), "BadSignature", newApprover, anyValue);
    await expect(settle([alice], { signer: newApprover })).to.emit(escrow, "Settled");
  });

  it("publishes the digest that both keys sign", async () => {
    const message = { operator: newOperator.address, approver: newApprover.address, nonce: 0, deadline: 5 };

    expect(await escrow.rotationDigest(newOperator, newApprover, 5)).to.equal(rotationDigest(escrow, message));
  });

  it("lets neither key replace the other", async () => {
    await expectError(
      rotate(operator, stranger, { signers: [operator, operator] }),
      "BadSignature",
      approver,
      anyValue,
    );
    await expectError(
      rotate(stranger, approver, { signers: [approver, approver] }),
      "BadSignature",
      operator,
      anyValue,
    );
  });

  it("refuses keys or a deadline that were not the ones signed", async () => {
    const signed = await rotation(newOperator, newApprover);

    for (const args of [signed.with(0, stranger), signed.with(1, stranger), signed.with(2, NEVER - 1n)]) {
      await expectError(escrow.rotate(...args), "BadSignature", operator, anyValue);
    }
  });

  it("refuses a rotation the second time, although the keys are the same", async () => {
    const signed = await rotation(operator, approver);
    await escrow.rotate(...signed);

    await expectError(escrow.rotate(...signed), "BadSignature", operator, anyValue);
  });

  it("works up to and including its deadline", async () => {
    const now = (await time.latest()) + 600;

    await time.setNextBlockTimestamp(now);
    await expectError(rotate(newOperator, approver, { deadline: now - 1 }), "RotationExpired", now - 1, now);
    await time.setNextBlockTimestamp(now);
    await expect(rotate(newOperator, approver, { deadline: now })).to.emit(escrow, "Rotated");
  });

  it("refuses the zero address, and one key in both roles", async () => {
    const nobody = { address: ethers.ZeroAddress };

    await expectError(rotate(nobody, approver), "ZeroAddress");
    await expectError(rotate(operator, nobody), "ZeroAddress");
    await expectError(rotate(approver, approver), "SameKey", approver);
  });
});
