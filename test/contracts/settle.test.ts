import { expect } from "chai";
import {
  alice,
  approver,
  bob,
  carol,
  dave,
  ethers,
  feeRecipient,
  operator,
  players,
  referee,
  stranger,
} from "./support/chain.ts";
import {
  approval,
  BUY_IN,
  escrow,
  freshEscrow,
  FUNDS,
  GAME,
  lockGame,
  OTHER_GAME,
  reach,
  RESULT_HASH,
  settle,
  settlement,
  Status,
  statusesBut,
  statusOf,
  usdc,
} from "./support/escrow.ts";
import { expectBalances, expectError, expectLogs } from "./support/expectations.ts";
import { settlementDigest, signSettlement } from "./support/signatures.ts";

describe("settle", () => {
  async function expectRefused(signature) {
    const digest = settlementDigest(escrow, await settlement([alice]));
    await expectError(escrow.settle(GAME, [alice], RESULT_HASH, signature), "BadSignature", approver, digest);
  }

  beforeEach(freshEscrow);

  it("pays 90% of the pot to the winner and 10% to the fee recipient", async () => {
    await lockGame([alice, bob, carol]);

    await expectLogs(
      settle([bob]),
      ["Settled", GAME, [bob], 2_700_000, feeRecipient, 300_000, RESULT_HASH],
      ["Transfer", escrow, bob, 2_700_000],
      ["Transfer", escrow, feeRecipient, 300_000],
    );
    await expectBalances([alice, FUNDS - BUY_IN], [bob, FUNDS + 1_700_000n], [feeRecipient, 300_000], [escrow, 0]);
    expect(await statusOf()).to.equal(Status.Settled);
  });

  it("shares the prize equally, with the odd units to the first winners", async () => {
    await lockGame(players, { buyIn: 8n });

    await expectLogs(
      settle([alice, bob, dave]),
      ["Settled", GAME, [alice, bob, dave], 29, feeRecipient, 3, RESULT_HASH],
      ["Transfer", escrow, alice, 10],
      ["Transfer", escrow, bob, 10],
      ["Transfer", escrow, dave, 9],
      ["Transfer", escrow, feeRecipient, 3],
    );
  });

  it("leaves unseated deposits and other games alone", async () => {
    await lockGame([alice, bob], { unseated: [carol] });
    await lockGame([alice], { gameId: OTHER_GAME });

    await settle([alice]);

    await expectBalances([escrow, 2n * BUY_IN]);
    expect(await statusOf(OTHER_GAME)).to.equal(Status.Locked);
  });

  it("settles a pot that overflows the buy-in's 128 bits", async () => {
    const buyIn = 2n ** 128n - 1n;
    for (const player of [alice, bob]) await usdc.mint(player, buyIn);
    await lockGame([alice, bob], { buyIn });

    await settle([alice]);

    await expectBalances([feeRecipient, buyIn / 5n], [escrow, 0]);
  });

  it("publishes the digest that the approver signs", async () => {
    await lockGame();

    const digest = settlementDigest(escrow, await settlement([alice, carol]));
    expect(await escrow.settlementDigest(GAME, [alice, carol], RESULT_HASH)).to.equal(digest);
  });

  it("refuses no winners", async () => {
    await lockGame();

    await expectError(settle([]), "NoWinners", GAME);
  });

  it("refuses winners out of order", async () => {
    await lockGame();

    await expectError(settle([bob, alice]), "WinnersNotAscending", bob, alice);
    await expectError(settle([alice, carol, bob]), "WinnersNotAscending", carol, bob);
  });

  it("refuses a winner without a seat, although both keys want it", async () => {
    await lockGame([bob], { unseated: [carol] });
    await lockGame([alice], { gameId: OTHER_GAME });

    await expectError(settle([alice, bob]), "NotSeated", GAME, alice);
    await expectError(settle([bob, carol]), "NotSeated", GAME, carol);
  });

  it("needs the operator's transaction, even with an approval", async () => {
    await lockGame();
    const signature = await approval([alice]);

    for (const caller of [approver, alice]) {
      await expectError(
        escrow.connect(caller).settle(GAME, [alice], RESULT_HASH, signature),
        "NotOperator",
        caller,
        operator,
      );
    }
  });

  it("refuses an approval by anyone but the approver", async () => {
    await lockGame();

    for (const signer of [operator, referee, feeRecipient, stranger, ...players])
      await expectRefused(await approval([alice], { signer }));
  });

  it("refuses an approval that differs in any field", async () => {
    await lockGame();
    const message = await settlement([alice]);

    for (const change of [
      { gameId: OTHER_GAME },
      { winners: [bob.address] },
      { prize: 1 },
      { fee: 1 },
      { resultHash: ethers.ZeroHash },
    ]) {
      await expectRefused(await signSettlement(approver, escrow, { ...message, ...change }));
    }
  });

  it("refuses an approval that is empty, zero, cut short, or the high-s twin of a good one", async () => {
    const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
    await lockGame();
    const good = await approval([alice]);
    const { r, s, v } = ethers.Signature.from(good);
    const twin = ethers.concat([r, ethers.toBeHex(CURVE_ORDER - BigInt(s), 32), ethers.toBeHex(v === 27 ? 28 : 27)]);

    for (const signature of ["0x", new Uint8Array(65), good.slice(0, -2), twin]) await expectRefused(signature);
  });

  for (const status of statusesBut("Locked")) {
    it(`refuses a game that is ${status}`, async () => {
      await reach(status);

      await expectError(settle([alice]), "WrongStatus", GAME, Status[status]);
    });
  }
});
