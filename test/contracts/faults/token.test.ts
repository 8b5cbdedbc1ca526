import { expect } from "chai";
import { alice, bob, carol, ethers, feeRecipient, stranger } from "../support/chain.ts";
import {
  BUY_IN,
  escrow,
  expire,
  freshEscrow,
  freshEscrowOnHostileToken,
  FUNDS,
  GAME,
  lockGame,
  openGame,
  reach,
  RESULT_HASH,
  settle,
  usdc,
} from "../support/escrow.ts";
import { expectBalances, expectError, expectLogs, expectTokenError } from "../support/expectations.ts";

describe("known faults: the token", () => {
  describe("as USDC is today", () => {
    beforeEach(freshEscrow);

    it("F1: a frozen winner is credited, and everyone else is paid", async () => {
      await lockGame([alice, bob]);
      await usdc.blacklist(alice);

      await expectLogs(
        settle([alice, bob]),
        ["Settled", GAME, [alice, bob], 1_800_000, feeRecipient, 200_000, RESULT_HASH],
        ["Credited", GAME, alice, 900_000],
        ["Transfer", escrow, bob, 900_000],
        ["Transfer", escrow, feeRecipient, 200_000],
      );
      expect(await escrow.creditOf(alice)).to.equal(900_000);
    });

    it("F1: a frozen fee recipient is credited, and the winner is paid", async () => {
      await lockGame([alice], { buyIn: 10n });
      await usdc.blacklist(feeRecipient);

      await settle([alice]);
      await expectBalances([alice, FUNDS - 1n], [escrow, 1]);

      await usdc.unBlacklist(feeRecipient);
      await escrow.claim(feeRecipient);
      await expectBalances([feeRecipient, 1], [escrow, 0]);
    });

    it("F2: a paused token turns payouts into credits, so that no deadline is missed", async () => {
      await lockGame([alice, bob], { unseated: [carol] });
      await usdc.pause();

      await settle([alice]);
      await expectTokenError(escrow.connect(carol).refund(GAME), "TokenPaused");
      await escrow.refundFor(GAME, [carol]);
      await expire();
      await usdc.unpause();
      for (const account of [alice, carol, feeRecipient]) await escrow.claim(account);

      await expectBalances([alice, FUNDS + 800_000n], [carol, FUNDS], [feeRecipient, 200_000], [escrow, 0]);
    });

    it("F3: a donation changes no payout, and buys no deposit", async () => {
      await lockGame([alice, bob]);
      await usdc.connect(carol).transfer(escrow, BUY_IN);

      await settle([alice]);

      await expectBalances([alice, FUNDS + 800_000n], [feeRecipient, 200_000], [escrow, BUY_IN]);
      await expectError(escrow.connect(carol).refund(GAME), "NotRefundable", GAME, carol);
    });
  });

  describe("after a bad upgrade", () => {
    beforeEach(freshEscrowOnHostileToken);

    it("F4: a token that returns false makes no deposit, and loses no refund or credit", async () => {
      await openGame([alice]);
      await usdc.returnFalse(true);

      await expectError(escrow.connect(bob).deposit(GAME), "SafeERC20FailedOperation", usdc);
      await expectError(escrow.connect(alice).refund(GAME), "SafeERC20FailedOperation", usdc);
      await expectLogs(
        escrow.refundFor(GAME, [alice]),
        ["Refunded", GAME, alice, BUY_IN],
        ["Credited", GAME, alice, BUY_IN],
      );
      await expectError(escrow.claim(alice), "SafeERC20FailedOperation", usdc);
    });

    it("F5: a token that calls back gets into no function that changes state", async () => {
      const blank = ({ baseType }) =>
        ({ uint256: 0, address: alice.address, array: [], bytes32: ethers.ZeroHash, bytes: "0x" })[baseType];
      const writers = escrow.interface.fragments.filter(({ type, constant }) => type === "function" && !constant);
      const refusal = escrow.interface.encodeErrorResult("ReentrancyGuardReentrantCall");
      expect(writers).to.have.length(11);

      for (const [gameId, writer] of writers.entries()) {
        await openGame([alice], { gameId });
        await usdc.callBack(escrow.interface.encodeFunctionData(writer, writer.inputs.map(blank)));

        await expect(escrow.connect(alice).refund(gameId), writer.name)
          .to.emit(usdc, "CalledBack")
          .withArgs(false, refusal);
      }
      await expectBalances([alice, FUNDS]);
    });

    it("F6: the least gas that completes a call still delivers a transfer of 200,000 gas", async () => {
      await reach("Cancelled");
      await usdc.burnGas(200_000);

      let [tooLittle, enough] = [25_000, 1_000_000];
      while (enough - tooLittle > 1) {
        const gasLimit = Math.floor((tooLittle + enough) / 2);
        await escrow.refundFor.staticCall(GAME, [alice], { gasLimit }).then(
          () => (enough = gasLimit),
          () => (tooLittle = gasLimit),
        );
      }
      await escrow.refundFor(GAME, [alice], { gasLimit: enough });

      await expectBalances([alice, FUNDS]);
    });

    it("F6: a transfer so costly that it can be starved becomes a credit for the same wallet", async () => {
      await reach("Cancelled");
      await usdc.burnGas(4_000_000);

      const starved = escrow.connect(stranger).refundFor(GAME, [alice], { gasLimit: 4_000_000 });

      await expectLogs(starved, ["Refunded", GAME, alice, BUY_IN], ["Credited", GAME, alice, BUY_IN]);
      await escrow.claim(alice);
      await expectBalances([alice, FUNDS]);
    });
  });
});
