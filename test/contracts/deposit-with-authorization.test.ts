import { expect } from "chai";
import { alice, bob, carol, crowd, stranger, time } from "./support/chain.ts";
import {
  authorization,
  BUY_IN,
  depositNonce,
  escrow,
  freshEscrow,
  GAME,
  NEVER,
  openGame,
  reach,
  Stake,
  Status,
  statusesBut,
  usdc,
} from "./support/escrow.ts";
import { expectError, expectLogs, expectTokenError } from "./support/expectations.ts";

describe("depositWithAuthorization", () => {
  const relay = (wallet, signature, { gameId = GAME, validBefore = NEVER } = {}) =>
    escrow.connect(stranger).depositWithAuthorization(gameId, wallet, validBefore, signature);

  beforeEach(freshEscrow);

  it("holds the buy-in for the signer, who needs no ETH and no allowance", async () => {
    const [wallet] = crowd(1);
    await usdc.mint(wallet, BUY_IN);
    await openGame();

    await expectLogs(
      relay(wallet, await authorization(wallet)),
      ["Deposited", GAME, wallet, BUY_IN],
      ["AuthorizationUsed", wallet, depositNonce(GAME)],
      ["Transfer", wallet, escrow, BUY_IN],
    );
    expect(await escrow.stakeOf(GAME, wallet)).to.equal(Stake.Held);
    expect(await escrow.stakeOf(GAME, stranger)).to.equal(Stake.None);
  });

  it("publishes the nonce to sign with", async () => {
    expect(await escrow.depositNonce(GAME)).to.equal(depositNonce(GAME));
  });

  it("refuses another wallet's signature, and one for another amount", async () => {
    await openGame();

    for (const signature of [
      await authorization(bob, { from: alice.address }),
      await authorization(alice, { value: 1 }),
    ]) {
      await expectTokenError(relay(alice, signature), "InvalidAuthorization", alice);
    }
  });

  it("refuses a signature from validBefore on", async () => {
    await openGame();
    const validBefore = (await time.latest()) + 600;
    const signature = await authorization(alice, { validBefore });

    await time.setNextBlockTimestamp(validBefore);
    await expectTokenError(relay(alice, signature, { validBefore }), "AuthorizationOutOfTime", 0, validBefore);
  });

  it("lets no spare signature undo the refund of an authorized deposit", async () => {
    await openGame();
    const validBefore = NEVER - 1n;
    const spare = await authorization(alice, { validBefore });
    await relay(alice, await authorization(alice));
    await escrow.connect(alice).refund(GAME);

    await expectTokenError(relay(alice, spare, { validBefore }), "AuthorizationAlreadyUsed", alice, depositNonce(GAME));
  });

  it("honours a signature that was never used, even after a refund (a documented limit)", async () => {
    await openGame([alice]);
    const unused = await authorization(alice);
    await escrow.connect(alice).refund(GAME);

    await relay(alice, unused);

    expect(await escrow.stakeOf(GAME, alice)).to.equal(Stake.Held);
  });

  for (const status of statusesBut("Open")) {
    it(`refuses a game that is ${status}`, async () => {
      await reach(status);

      await expectError(relay(carol, await authorization(carol)), "WrongStatus", GAME, Status[status]);
    });
  }
});
