import { expect } from "chai";
import { alice, bob, carol, crowd, operator, players, referee, time } from "./support/chain.ts";
import {
  BUY_IN,
  DAY,
  escrow,
  freshEscrow,
  GAME,
  lockGame,
  openGame,
  OTHER_GAME,
  reach,
  relayDeposits,
  Stake,
  Status,
  statusesBut,
} from "./support/escrow.ts";
import { expectError, expectLogs, expectValues } from "./support/expectations.ts";

describe("lock", () => {
  beforeEach(freshEscrow);

  it("seats depositors in any order, fixes the pot, and gives the game 7 days", async () => {
    await openGame(players);

    const locked = await escrow.lock(GAME, [carol, alice, bob]);
    const deadline = BigInt(await time.latest()) + 7n * DAY;

    await expectLogs(locked, ["Locked", GAME, [carol, alice, bob], 3n * BUY_IN, deadline]);
    expectValues(await escrow.getGame(GAME), [Status.Locked, BUY_IN, 3, deadline]);
    const stakes = await Promise.all(players.map((player) => escrow.stakeOf(GAME, player)));
    expectValues(stakes, [Stake.Seated, Stake.Seated, Stake.Seated, Stake.Held]);
  });

  it("seats from 1 to 32", async () => {
    const wallets = crowd(33);
    await openGame();
    await relayDeposits(wallets);

    await expectError(escrow.lock(GAME, []), "BadSeatCount", 0, 32);
    await expectError(escrow.lock(GAME, wallets), "BadSeatCount", 33, 32);
    await escrow.lock(GAME, wallets.slice(1));
    await lockGame([alice], { gameId: OTHER_GAME });

    expect((await escrow.getGame(GAME)).seats).to.equal(32);
    expect((await escrow.getGame(OTHER_GAME)).seats).to.equal(1);
  });

  it("refuses a wallet whose deposit is in another game", async () => {
    await openGame([alice]);
    await openGame([bob], { gameId: OTHER_GAME });

    await expectError(escrow.lock(GAME, [alice, bob]), "CannotSeat", GAME, bob, Stake.None);
  });

  it("refuses a wallet that has just withdrawn", async () => {
    await openGame([alice, bob]);
    await escrow.connect(alice).refund(GAME);

    await expectError(escrow.lock(GAME, [alice, bob]), "CannotSeat", GAME, alice, Stake.None);
  });

  it("refuses a wallet listed twice", async () => {
    await openGame([alice, bob]);

    await expectError(escrow.lock(GAME, [alice, bob, alice]), "CannotSeat", GAME, alice, Stake.Seated);
  });

  it("is the operator's alone", async () => {
    await openGame([alice]);

    await expectError(escrow.connect(referee).lock(GAME, [alice]), "NotOperator", referee, operator);
  });

  for (const status of statusesBut("Open")) {
    it(`refuses a game that is ${status}`, async () => {
      await reach(status);

      await expectError(escrow.lock(GAME, [alice]), "WrongStatus", GAME, Status[status]);
    });
  }
});
