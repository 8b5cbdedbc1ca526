import { expect } from "chai";
import { alice, approver, bob, carol, dave, operator, players, referee, stranger } from "./support/chain.ts";
import { BUY_IN, escrow, expire, freshEscrow, FUNDS, GAME, lockGame, openGame, reach, usdc } from "./support/escrow.ts";
import { expectBalances, expectError, expectLogs } from "./support/expectations.ts";

describe("refundFor", () => {
  const refundOf = (player) => [
    ["Refunded", GAME, player, BUY_IN],
    ["Transfer", escrow, player, BUY_IN],
  ];

  beforeEach(freshEscrow);

  for (const status of ["Cancelled", "Expired"]) {
    it(`lets anyone refund the players of a game that is ${status}`, async () => {
      await reach(status);

      await expectLogs(escrow.connect(stranger).refundFor(GAME, [bob, alice]), ...refundOf(bob), ...refundOf(alice));
      await expectBalances([alice, FUNDS], [bob, FUNDS], [stranger, 0], [escrow, 0]);
    });
  }

  it("is the operator's alone while the game is open", async () => {
    await openGame([alice, bob]);

    for (const caller of [approver, referee, stranger, ...players]) {
      await expectError(escrow.connect(caller).refundFor(GAME, [alice]), "NotOperator", caller, operator);
    }
    await expectLogs(escrow.refundFor(GAME, [alice]), ...refundOf(alice));
  });

  it("is anyone's once an open game has expired", async () => {
    await openGame([alice]);
    await expire();

    await expectLogs(escrow.connect(stranger).refundFor(GAME, [alice]), ...refundOf(alice));
  });

  it("skips seats, repeats and wallets with no deposit", async () => {
    await lockGame([alice], { unseated: [bob, carol] });

    const refunded = escrow.connect(stranger).refundFor(GAME, [alice, bob, bob, dave, carol, alice]);

    await expectLogs(refunded, ...refundOf(bob), ...refundOf(carol));
  });

  it("credits a wallet that cannot receive, and pays the rest", async () => {
    await reach("Cancelled");
    await usdc.blacklist(alice);

    await expectLogs(
      escrow.refundFor(GAME, [alice, bob]),
      ["Refunded", GAME, alice, BUY_IN],
      ["Credited", GAME, alice, BUY_IN],
      ...refundOf(bob),
    );
    expect(await escrow.creditOf(alice)).to.equal(BUY_IN);
    expect(await escrow.refundable(GAME, alice)).to.equal(false);
  });

  it("reverts when nobody is refundable", async () => {
    await lockGame([alice]);

    await expectError(escrow.refundFor(GAME, []), "NothingToRefund", GAME);
    await expectError(escrow.refundFor(GAME, [alice, bob]), "NothingToRefund", GAME);
  });
});
