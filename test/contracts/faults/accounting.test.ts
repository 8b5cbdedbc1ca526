import { expect } from "chai";
import { alice, bob, carol, crowd, dave, feeRecipient, players, stranger } from "../support/chain.ts";
import {
  authorization,
  BUY_IN,
  depositNonce,
  escrow,
  expire,
  freshEscrow,
  FUNDS,
  GAME,
  lockGame,
  NEVER,
  openGame,
  OTHER_GAME,
  reach,
  relayDeposits,
  RESULT_HASH,
  settle,
  Status,
  statusOf,
  usdc,
} from "../support/escrow.ts";
import { expectBalances, expectError, expectLogs, expectTokenError } from "../support/expectations.ts";

describe("known faults: accounting", () => {
  beforeEach(freshEscrow);

  it("F7: a winner listed twice is refused, side by side or apart", async () => {
    await lockGame();

    await expectError(settle([alice, alice]), "WinnersNotAscending", alice, alice);
    await expectError(settle([alice, bob, alice]), "WinnersNotAscending", bob, alice);
  });

  it("F8: rounding leaves no dust", async () => {
    let gameId = 0;
    for (const buyIn of [1n, 3n, 7n, 999_999n]) {
      for (const winners of [[dave], [bob, dave], [alice, bob, carol], players]) {
        await lockGame(players, { gameId: ++gameId, buyIn });
        await settle(winners, { gameId });

        await expectBalances([escrow, 0]);
      }
    }
  });

  it("F8: a fee that rounds to nothing is not sent", async () => {
    await lockGame([alice], { buyIn: 9n });

    await expectLogs(
      settle([alice]),
      ["Settled", GAME, [alice], 9, feeRecipient, 0, RESULT_HASH],
      ["Transfer", escrow, alice, 9],
    );
  });

  it("F9: strangers who crowd a game add no gas to its lock, settlement or cancellation", async () => {
    async function gasToEnd(gameId) {
      const gasOf = async (call) => (await (await call).wait()).gasUsed;
      const lock = await gasOf(escrow.lock(gameId, [alice, bob]));
      const cancel = await escrow.cancel.estimateGas(gameId);
      return [lock, cancel, await gasOf(settle([alice], { gameId }))];
    }
    await usdc.mint(feeRecipient, 1);
    await usdc.mint(escrow, 1);
    await openGame([alice, bob]);
    await openGame([alice, bob], { gameId: OTHER_GAME });
    await relayDeposits(crowd(40));

    const quiet = await gasToEnd(OTHER_GAME);
    const crowded = await gasToEnd(GAME);

    // Two signatures differ in their zero bytes, at 12 gas each. One storage read for each stranger would be 84,000.
    crowded.forEach((gas, call) => expect(gas).to.be.closeTo(quiet[call], 100));
  });

  it("F10: an id that was never opened takes no deposit and gives nothing", async () => {
    await openGame([alice], { gameId: OTHER_GAME });

    await expectError(escrow.connect(alice).deposit(GAME), "WrongStatus", GAME, Status.None);
    await expectError(escrow.cancel(GAME), "WrongStatus", GAME, Status.None);
    await expectError(escrow.connect(alice).refund(GAME), "NotRefundable", GAME, alice);
    await expectError(escrow.refundFor(GAME, [alice]), "NothingToRefund", GAME);
  });

  it("F11: refund, deposit again, refund returns two deposits and no third", async () => {
    await openGame([alice, bob]);

    await escrow.connect(alice).refund(GAME);
    await escrow.connect(alice).deposit(GAME);
    await escrow.cancel(GAME);
    await escrow.refundFor(GAME, [alice, alice]);

    await expectError(escrow.connect(alice).refund(GAME), "NotRefundable", GAME, alice);
    await expectBalances([alice, FUNDS], [escrow, BUY_IN]);
  });

  it("F12: no seat is refunded after a settlement, even past the deadline", async () => {
    await reach("Settled");
    await openGame([carol], { gameId: OTHER_GAME });
    await expire();

    expect(await statusOf()).to.equal(Status.Settled);
    await expectError(escrow.connect(bob).refund(GAME), "NotRefundable", GAME, bob);
    await expectError(escrow.refundFor(GAME, [alice, bob]), "NothingToRefund", GAME);
  });

  it("F13: neither way in gets around a deposit made by the other", async () => {
    const relay = async (wallet) => escrow.depositWithAuthorization(GAME, wallet, NEVER, await authorization(wallet));
    await openGame([alice]);
    await relay(bob);

    await expectError(relay(alice), "AlreadyDeposited", GAME, alice);
    await expectError(escrow.connect(bob).deposit(GAME), "AlreadyDeposited", GAME, bob);
  });

  it("F13: an authorization cannot be sent to the token directly, past the escrow's books", async () => {
    const args = [alice, escrow, BUY_IN, 0, NEVER, depositNonce(GAME), await authorization(alice)];

    await expectTokenError(
      usdc.connect(stranger).receiveWithAuthorization(...args),
      "CallerNotPayee",
      stranger,
      escrow,
    );
  });
});
