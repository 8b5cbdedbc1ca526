import { expect } from "chai";
import { approver, chainId, ethers, feeRecipient, operator } from "./support/chain.ts";
import { DAY, deployEscrow, deployment, escrow, freshEscrow, usdc } from "./support/escrow.ts";
import { expectError, expectValues, logsOf } from "./support/expectations.ts";

describe("constructor", () => {
  beforeEach(freshEscrow);

  it("fixes the token and the fee recipient, and sets both keys", async () => {
    const roles = await Promise.all([escrow.token(), escrow.feeRecipient(), escrow.operator(), escrow.approver()]);

    expectValues(roles, [usdc, feeRecipient, operator, approver]);
    expect(await escrow.rotationNonce()).to.equal(0);
  });

  it("announces the keys, and starts the activity chain", async () => {
    expectValues(await logsOf(deployment), [
      ["Rotated", operator, approver],
      ["Activity", 1, 0],
    ]);
  });

  it("publishes its limits and its EIP-712 domain", async () => {
    const limits = [escrow.MAX_SEATS(), escrow.MAX_BUY_IN(), escrow.OPEN_PERIOD(), escrow.LOCKED_PERIOD()];

    expectValues(await Promise.all(limits), [32, 2n ** 128n - 1n, 30n * DAY, 7n * DAY]);
    expectValues((await escrow.eip712Domain()).slice(1, 5), ["IslandEscrow", "1", chainId, escrow]);
  });

  ["token", "fee recipient", "operator", "approver"].forEach((role, position) => {
    it(`refuses the zero address as ${role}`, async () => {
      const roles = [usdc, feeRecipient, operator, approver].with(position, ethers.ZeroAddress);

      await expectError(deployEscrow(...roles), "ZeroAddress");
    });
  });

  it("refuses one key in both roles", async () => {
    await expectError(deployEscrow(usdc, feeRecipient, operator, operator), "SameKey", operator);
  });
});
