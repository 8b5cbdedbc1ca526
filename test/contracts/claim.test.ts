import { expect } from "chai";
import { alice, bob, stranger } from "./support/chain.ts";
import { BUY_IN, escrow, freshEscrow, FUNDS, GAME, openGame, OTHER_GAME, usdc } from "./support/escrow.ts";
import { expectBalances, expectError, expectLogs, expectTokenError } from "./support/expectations.ts";

describe("claim", () => {
  beforeEach(freshEscrow);
  beforeEach("Alice is frozen, and is credited in two games", async () => {
    await openGame([alice]);
    await openGame([alice], { gameId: OTHER_GAME, buyIn: 1n });
    await usdc.blacklist(alice);
    await escrow.refundFor(GAME, [alice]);
    await escrow.refundFor(OTHER_GAME, [alice]);
  });

  it("sends all of an account's credit to that account, whoever calls, and only once", async () => {
    await usdc.unBlacklist(alice);

    await expectLogs(
      escrow.connect(stranger).claim(alice),
      ["Claimed", alice, BUY_IN + 1n],
      ["Transfer", escrow, alice, BUY_IN + 1n],
    );
    await expectBalances([alice, FUNDS], [escrow, 0]);
    await expectError(escrow.claim(alice), "NoCredit", alice);
  });

  it("keeps the credit while the token refuses", async () => {
    await expectTokenError(escrow.claim(alice), "Frozen", alice);

    expect(await escrow.creditOf(alice)).to.equal(BUY_IN + 1n);
  });

  it("refuses an account with no credit", async () => {
    await expectError(escrow.connect(alice).claim(bob), "NoCredit", bob);
  });
});
