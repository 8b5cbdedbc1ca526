import { expect } from "chai";
import { alice, bob, time } from "../support/chain.ts";
import {
  deadlineOf,
  escrow,
  expire,
  freshEscrow,
  GAME,
  lockGame,
  openGame,
  reach,
  settle,
  Status,
  statusOf,
} from "../support/escrow.ts";
import { expectError } from "../support/expectations.ts";

describe("known faults: deadlines", () => {
  beforeEach(freshEscrow);

  /** Makes a call this many seconds after the game's deadline. */
  async function at(seconds, call) {
    await time.setNextBlockTimestamp((await deadlineOf()) + seconds);
    return call();
  }
  const refundAlice = () => escrow.connect(alice).refund(GAME);

  for (const [moment, seconds] of [
    ["the second before its deadline", -1n],
    ["the second of its deadline", 0n],
  ]) {
    it(`F14: in ${moment}, an open game takes deposits and locks`, async () => {
      await openGame();

      await at(seconds, () => escrow.connect(alice).deposit(GAME));
      await at(seconds, () => escrow.lock(GAME, [alice]));

      expect(await statusOf()).to.equal(Status.Locked);
    });

    it(`F14: in ${moment}, a locked game settles and does not refund`, async () => {
      await lockGame();

      await expectError(at(seconds, refundAlice), "NotRefundable", GAME, alice);
      await expect(at(seconds, () => settle([bob]))).to.emit(escrow, "Settled");
    });
  }

  it("F14: a second later, an open game takes no deposit and does not lock", async () => {
    await openGame([alice]);

    await expectError(
      at(1n, () => escrow.connect(bob).deposit(GAME)),
      "WrongStatus",
      GAME,
      Status.Expired,
    );
    await expectError(
      at(1n, () => escrow.lock(GAME, [alice])),
      "WrongStatus",
      GAME,
      Status.Expired,
    );
  });

  it("F14: a second later, a locked game refunds and does not settle", async () => {
    await lockGame();

    await expectError(
      at(1n, () => settle([bob])),
      "WrongStatus",
      GAME,
      Status.Expired,
    );
    await expect(at(1n, refundAlice)).to.emit(escrow, "Refunded");
  });

  it("F14: a cancelled game stays cancelled", async () => {
    await reach("Cancelled");
    await expire();

    expect(await statusOf()).to.equal(Status.Cancelled);
  });
});
