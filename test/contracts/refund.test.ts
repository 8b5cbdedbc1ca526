import { expect } from "chai";
import { alice, bob, carol } from "./support/chain.ts";
import {
  BUY_IN,
  escrow,
  freshEscrow,
  FUNDS,
  GAME,
  lockGame,
  openGame,
  OTHER_GAME,
  reach,
  settle,
  Stake,
  usdc,
} from "./support/escrow.ts";
import { expectBalances, expectError, expectLogs, expectTokenError } from "./support/expectations.ts";

describe("refund", () => {
  async function expectRefund(player) {
    expect(await escrow.refundable(GAME, player)).to.equal(true);
    await expectLogs(
      escrow.connect(player).refund(GAME),
      ["Refunded", GAME, player, BUY_IN],
      ["Transfer", escrow, player, BUY_IN],
    );
    await expectBalances([player, FUNDS]);
    expect(await escrow.stakeOf(GAME, player)).to.equal(Stake.None);
  }

  async function expectNoRefund(player) {
    expect(await escrow.refundable(GAME, player)).to.equal(false);
    await expectError(escrow.connect(player).refund(GAME), "NotRefundable", GAME, player);
  }

  beforeEach(freshEscrow);

  for (const status of ["Open", "Cancelled", "Expired"]) {
    it(`gives the whole deposit back, once, in a game that is ${status}`, async () => {
      await reach(status);

      await expectRefund(alice);
      await expectNoRefund(alice);
    });
  }

  for (const status of ["Locked", "Settled"]) {
    it(`keeps a seat in a game that is ${status}`, async () => {
      await reach(status);

      await expectNoRefund(bob);
    });
  }

  it("gives an unseated deposit back during the game, and after it", async () => {
    await lockGame([alice], { unseated: [bob, carol] });

    await expectRefund(bob);
    await settle([alice]);
    await expectRefund(carol);
  });

  it("refuses a wallet whose deposit is in another game", async () => {
    await reach("Cancelled");
    await openGame([carol], { gameId: OTHER_GAME });

    await expectNoRefund(carol);
  });

  it("keeps the deposit when the token refuses", async () => {
    await openGame([alice]);
    await usdc.blacklist(alice);

    await expectTokenError(escrow.connect(alice).refund(GAME), "Frozen", alice);
    await usdc.unBlacklist(alice);
    await expectRefund(alice);
  });
});
