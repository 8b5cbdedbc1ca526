import { expect } from "chai";
import { alice, bob, carol, stranger } from "./support/chain.ts";
import {
  BUY_IN,
  escrow,
  freshEscrow,
  FUNDS,
  GAME,
  openGame,
  OTHER_GAME,
  reach,
  Stake,
  Status,
  statusesBut,
  usdc,
} from "./support/escrow.ts";
import { expectBalances, expectError, expectLogs, expectTokenError } from "./support/expectations.ts";

describe("deposit", () => {
  beforeEach(freshEscrow);

  it("takes exactly the buy-in, and holds it for the caller", async () => {
    await openGame();

    await expectLogs(
      escrow.connect(alice).deposit(GAME),
      ["Deposited", GAME, alice, BUY_IN],
      ["Transfer", alice, escrow, BUY_IN],
    );
    await expectBalances([alice, FUNDS - BUY_IN], [escrow, BUY_IN]);
    expect(await escrow.stakeOf(GAME, alice)).to.equal(Stake.Held);
    expect(await escrow.stakeOf(GAME, bob)).to.equal(Stake.None);
  });

  it("lets a wallet into several games, each at its own buy-in", async () => {
    await openGame([alice]);
    await openGame([alice], { gameId: OTHER_GAME, buyIn: 5n });

    await expectBalances([escrow, BUY_IN + 5n]);
  });

  it("refuses a wallet's second deposit", async () => {
    await openGame([alice]);

    await expectError(escrow.connect(alice).deposit(GAME), "AlreadyDeposited", GAME, alice);
  });

  it("fails without the allowance, or without the money", async () => {
    await openGame();
    const deposit = () => escrow.connect(stranger).deposit(GAME);

    await expectTokenError(deposit(), "ERC20InsufficientAllowance", escrow, 0, BUY_IN);
    await usdc.connect(stranger).approve(escrow, BUY_IN);
    await expectTokenError(deposit(), "ERC20InsufficientBalance", stranger, 0, BUY_IN);
  });

  for (const status of statusesBut("Open")) {
    it(`refuses a game that is ${status}`, async () => {
      await reach(status);

      await expectError(escrow.connect(carol).deposit(GAME), "WrongStatus", GAME, Status[status]);
    });
  }
});
