import { expect } from "chai";
import { alice, ascending, bob, deployer, newApprover, operator, stranger } from "./support/chain.ts";
import {
  BUY_IN,
  depositNonce,
  escrow,
  freshEscrow,
  FUNDS,
  GAME,
  lockGame,
  NEVER,
  openGame,
  OTHER_GAME,
  RESULT_HASH,
  rotation,
  settlement,
  Stake,
  usdc,
} from "./support/escrow.ts";
import { expectBalances, expectError, expectLogs } from "./support/expectations.ts";
import { deploySafe } from "./support/safe.ts";
import { authorizationDigest, settlementDigest } from "./support/signatures.ts";

describe("a 2-of-3 Safe", () => {
  let safe;

  beforeEach(freshEscrow);
  beforeEach("becomes the approver of a locked game", async () => {
    safe = await deploySafe(deployer);
    await escrow.rotate(...(await rotation(operator, safe)));
    await lockGame();
  });

  const digestFor = async (winners) => settlementDigest(escrow, await settlement(winners));

  it("approves a settlement with any two owners", async () => {
    const [first, second, third] = safe.owners;
    const digest = await digestFor([alice]);

    for (const pair of [
      [first, second],
      [first, third],
    ]) {
      await escrow.settle.staticCall(GAME, [alice], RESULT_HASH, await safe.sign(digest, pair));
    }
    await escrow.settle(GAME, [alice], RESULT_HASH, await safe.sign(digest, [second, third]));

    await expectBalances([alice, FUNDS + 1_700_000n], [escrow, 0]);
  });

  it("approves nothing with one owner, one owner twice, a stranger, or no signature", async () => {
    const [owner] = safe.owners;
    const digest = await digestFor([alice]);

    for (const signers of [[owner], [owner, owner], ascending([owner, stranger]), []]) {
      await expectError(
        escrow.settle(GAME, [alice], RESULT_HASH, await safe.sign(digest, signers)),
        "BadSignature",
        safe.address,
        digest,
      );
    }
  });

  it("approves only the winners that it signed for", async () => {
    const signature = await safe.sign(await digestFor([alice]));

    await expectError(
      escrow.settle(GAME, [bob], RESULT_HASH, signature),
      "BadSignature",
      safe.address,
      await digestFor([bob]),
    );
  });

  it("signs a rotation", async () => {
    const args = await rotation(operator, newApprover, { signers: [operator] });
    const signature = await safe.sign(await escrow.rotationDigest(operator, newApprover, NEVER));

    await expectLogs(escrow.rotate(...args, signature), ["Rotated", operator, newApprover]);
  });

  it("deposits by authorization", async () => {
    await openGame([], { gameId: OTHER_GAME });
    await usdc.mint(safe.address, BUY_IN);
    const message = { from: safe.address, to: escrow.target, value: BUY_IN, validAfter: 0, validBefore: NEVER };
    const signature = await safe.sign(authorizationDigest(usdc, { ...message, nonce: depositNonce(OTHER_GAME) }));

    await escrow.depositWithAuthorization(OTHER_GAME, safe.address, NEVER, signature);

    expect(await escrow.stakeOf(OTHER_GAME, safe.address)).to.equal(Stake.Held);
  });
});
