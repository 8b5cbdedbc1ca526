import { expect } from "chai";
import { alice, approver, bob, carol, ethers, newApprover, newOperator, operator } from "./support/chain.ts";
import { approvedReturn, BUY_IN, escrow, expire, freshEscrowOnHostileToken, FUNDS, GAME } from "./support/escrow.ts";
import { lockGame, mistake, openGame, OTHER_GAME, relayDeposits, rotation, settle, usdc } from "./support/escrow.ts";
import { expectBalances, expectError, expectLogs, expectTokenError, expectValues } from "./support/expectations.ts";
import { returnDigest, signReturn } from "./support/signatures.ts";

const sendByMistake = (amount = BUY_IN) => usdc.connect(alice).transfer(escrow, amount);
const giveBack = async (changes = {}) => escrow.returnTransfer(...(await approvedReturn(mistake(changes))));

async function otherToken() {
  const token = await ethers.deployContract("HostileToken");
  await token.mint(escrow, BUY_IN);
  return token;
}

describe("returnTransfer", () => {
  beforeEach(freshEscrowOnHostileToken);

  it("sends a plain transfer back, and says which", async () => {
    await openGame([bob]);
    await sendByMistake();
    const { transferHash, transferIndex } = mistake();
    expect(await escrow.returned(transferHash, transferIndex)).to.equal(false);

    await expectLogs(giveBack(), ["Returned", ...Object.values(mistake())], ["Transfer", escrow, alice, BUY_IN]);

    await expectBalances([alice, FUNDS], [escrow, BUY_IN]);
    expect(await escrow.returned(transferHash, transferIndex)).to.equal(true);
    expect(await escrow.owed()).to.equal(BUY_IN);
  });

  it("sends another token back, and leaves the USDC", async () => {
    await openGame([bob]);
    const other = await otherToken();

    await giveBack({ asset: other.target });

    expect(await other.balanceOf(alice)).to.equal(BUY_IN);
    await expectBalances([alice, FUNDS], [escrow, BUY_IN]);
  });

  it("works once for a transfer, whatever else is signed for it", async () => {
    await sendByMistake(4n * BUY_IN);
    await giveBack();
    const { transferHash, transferIndex } = mistake();

    for (const changes of [{}, { wallet: bob.address }, { amount: 1n }, { asset: (await otherToken()).target }])
      await expectError(giveBack(changes), "AlreadyReturned", transferHash, transferIndex);
    await giveBack({ transferIndex: transferIndex + 1n });
    await giveBack({ transferHash: ethers.id("another") });
    await expectBalances([escrow, BUY_IN]);
  });

  describe("takes both keys", () => {
    beforeEach(() => sendByMistake(2n * BUY_IN));

    it("refuses every caller but the operator", async () => {
      for (const caller of [approver, alice]) {
        const call = escrow.connect(caller).returnTransfer(...(await approvedReturn()));
        await expectError(call, "NotOperator", caller, operator);
      }
    });

    it("refuses every signer but the approver", async () => {
      for (const signer of [operator, alice]) {
        const call = escrow.returnTransfer(...(await approvedReturn(mistake(), signer)));
        await expectError(call, "BadSignature", approver, returnDigest(escrow, mistake()));
      }
    });

    it("binds the signature to every field", async () => {
      const signature = await signReturn(approver, escrow, mistake());
      const others = { transferHash: ethers.ZeroHash, transferIndex: 3n, asset: bob.address, wallet: bob.address };

      for (const [field, value] of Object.entries({ ...others, amount: BUY_IN + 1n })) {
        const changed = mistake({ [field]: value });
        const call = escrow.returnTransfer(...Object.values(changed), signature);
        await expectError(call, "BadSignature", approver, returnDigest(escrow, changed));
      }
      expect(await escrow.returnDigest(...Object.values(mistake()))).to.equal(returnDigest(escrow, mistake()));
    });

    it("refuses a signature for another chain or another escrow", async () => {
      for (const domain of [{ chainId: 8453 }, { verifyingContract: usdc.target }]) {
        const signature = await signReturn(approver, escrow, mistake(), domain);
        const call = escrow.returnTransfer(...Object.values(mistake()), signature);
        await expectError(call, "BadSignature", approver, returnDigest(escrow, mistake()));
      }
    });

    it("refuses the signature of an approver who has been replaced", async () => {
      const args = await approvedReturn();
      await escrow.rotate(...(await rotation(newOperator, newApprover)));

      const call = escrow.connect(newOperator).returnTransfer(...args);
      await expectError(call, "BadSignature", newApprover, returnDigest(escrow, mistake()));
    });
  });

  describe("can take all of a surplus, and not one unit of", () => {
    const frozen = async (wallet, step) => {
      await usdc.blacklist(wallet);
      await step();
    };
    const debts = {
      "a deposit": [1n, () => openGame([bob])],
      "a relayed deposit": [1n, () => openGame().then(() => relayDeposits([ethers.Wallet.createRandom()]))],
      "a pot": [2n, () => lockGame([bob, carol])],
      "a cancelled game": [2n, () => lockGame([bob, carol]).then(() => escrow.cancel(GAME))],
      "an expired game": [2n, () => lockGame([bob, carol]).then(() => expire())],
      "a deposit that a settlement left": [1n, () => lockGame([bob], { unseated: [carol] }).then(() => settle([bob]))],
      "a credit": [1n, () => openGame([bob]).then(() => frozen(bob, () => escrow.refundFor(GAME, [bob])))],
    };

    for (const [debt, [buyIns, incur]] of Object.entries(debts)) {
      it(debt, async () => {
        const owed = buyIns * BUY_IN;
        await incur();
        await sendByMistake();
        const second = await ethers.deployContract("SecondAddress", [usdc]);

        for (const asset of [usdc.target, second.target])
          await expectError(giveBack({ asset, amount: BUY_IN + 1n }), "NotCovered", owed - 1n, owed);
        await giveBack({ asset: second.target });
        await expectBalances([escrow, owed], [alice, FUNDS]);
      });
    }
  });

  it("returns no token at all while USDC is missing", async () => {
    await openGame([bob]);
    await usdc.move(escrow, carol, 1n);

    await expectError(giveBack({ asset: (await otherToken()).target }), "NotCovered", BUY_IN - 1n, BUY_IN);
  });

  it("keeps the transfer returnable while its sender is frozen, and makes no credit", async () => {
    await sendByMistake();
    await usdc.blacklist(alice);
    await expectTokenError(giveBack(), "Frozen", alice);

    await usdc.unBlacklist(alice);
    await giveBack();
    await expectBalances([alice, FUNDS]);
  });

  it("reverts where the asset returns false, or is no contract", async () => {
    const other = await otherToken();
    await other.returnFalse(true);

    for (const asset of [other.target, bob.address])
      await expectError(giveBack({ asset }), "SafeERC20FailedOperation", asset);
  });

  it("lets the asset call nothing back, so that what is owed stands still", async () => {
    await openGame([bob]);
    await escrow.cancel(GAME);
    const other = await otherToken();
    await other.callBack(escrow.interface.encodeFunctionData("refundFor", [GAME, [bob.address]]));

    await expect(giveBack({ asset: other.target }))
      .to.emit(other, "CalledBack")
      .withArgs(false, escrow.interface.encodeErrorResult("ReentrancyGuardReentrantCall"));
  });
});

describe("owed", () => {
  beforeEach(freshEscrowOnHostileToken);

  it("follows every way in and out, and no plain transfer", async () => {
    const steps = [
      [0n, () => sendByMistake(5n)],
      [30n, () => openGame([alice, bob, carol], { gameId: OTHER_GAME, buyIn: 10n })],
      [330n, () => lockGame([alice, bob], { buyIn: 100n, unseated: [carol] })],
      [230n, () => escrow.connect(carol).refund(GAME)],
      [220n, () => escrow.refundFor(OTHER_GAME, [carol])],
      [220n, () => usdc.blacklist(bob).then(() => escrow.refundFor(OTHER_GAME, [bob]))],
      [200n, () => settle([bob])],
      [10n, () => usdc.unBlacklist(bob).then(() => escrow.claim(bob))],
      [0n, () => escrow.connect(alice).refund(OTHER_GAME)],
    ];

    for (const [owed, step] of steps) {
      await step();
      expectValues([await escrow.owed(), await usdc.balanceOf(escrow)], [owed, owed + 5n]);
    }
  });

  it("holds pots of the largest buy-in, beside the activity count in the same slot", async () => {
    const buyIn = await escrow.MAX_BUY_IN();
    for (const player of [alice, bob, carol]) await usdc.mint(player, buyIn);

    await lockGame([alice, bob, carol], { buyIn });
    expectValues([await escrow.owed(), (await escrow.activity()).count], [3n * buyIn, 6]);
    await settle([alice]);
    expectValues([await escrow.owed(), (await escrow.activity()).count], [0, 7]);
  });
});
