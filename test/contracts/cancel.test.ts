import { expect } from "chai";
import { alice, approver, bob, operator } from "./support/chain.ts";
import { escrow, freshEscrow, GAME, lockGame, reach, Status, statusesBut, statusOf } from "./support/escrow.ts";
import { expectError, expectLogs, expectValues } from "./support/expectations.ts";

describe("cancel", () => {
  beforeEach(freshEscrow);

  for (const status of ["Open", "Locked"]) {
    it(`ends a game that is ${status}, moves no money, and makes every deposit refundable`, async () => {
      await reach(status);

      await expectLogs(escrow.cancel(GAME), ["Cancelled", GAME]);
      expect(await statusOf()).to.equal(Status.Cancelled);
      expectValues([await escrow.refundable(GAME, alice), await escrow.refundable(GAME, bob)], [true, true]);
    });
  }

  it("is the operator's alone", async () => {
    await lockGame();

    await expectError(escrow.connect(approver).cancel(GAME), "NotOperator", approver, operator);
  });

  for (const status of statusesBut("Open", "Locked")) {
    it(`refuses a game that is ${status}`, async () => {
      await reach(status);

      await expectError(escrow.cancel(GAME), "WrongStatus", GAME, Status[status]);
    });
  }
});
