import { anyValue } from "@nomicfoundation/hardhat-ethers-chai-matchers/withArgs";
import { expect } from "chai";
import {
  alice,
  approver,
  chainId,
  crowd,
  ethers,
  feeRecipient,
  newApprover,
  newOperator,
  operator,
  referee,
  stranger,
} from "../support/chain.ts";
import {
  approval,
  authorization,
  BUY_IN,
  deployEscrow,
  escrow,
  freshEscrow,
  GAME,
  lockGame,
  NEVER,
  openGame,
  OTHER_GAME,
  RESULT_HASH,
  rotation,
  settle,
  settlement,
  usdc,
} from "../support/escrow.ts";
import { expectError, expectTokenError } from "../support/expectations.ts";
import { signRotation, signSettlement } from "../support/signatures.ts";

describe("known faults: signatures", () => {
  const expectRefused = (signature, { gameId = GAME, signer = approver } = {}) =>
    expectError(escrow.settle(gameId, [alice], RESULT_HASH, signature), "BadSignature", signer, anyValue);
  const elsewhere = () => [{ chainId: 8453 }, { verifyingContract: usdc.target }];

  beforeEach(freshEscrow);

  it("F15: an approval does not settle an identical game", async () => {
    await lockGame();
    await lockGame(undefined, { gameId: OTHER_GAME });

    await expectRefused(await approval([alice]), { gameId: OTHER_GAME });
  });

  it("F15: an approval for another chain or contract settles nothing", async () => {
    await lockGame();

    for (const domain of elsewhere())
      await expectRefused(await signSettlement(approver, escrow, await settlement([alice]), domain));
  });

  it("F15: a rotation for another chain or contract rotates nothing", async () => {
    const message = { operator: newOperator.address, approver: newApprover.address, nonce: 0, deadline: NEVER };

    for (const domain of elsewhere()) {
      const signatures = await Promise.all(
        [operator, approver].map((key) => signRotation(key, escrow, message, domain)),
      );
      await expectError(
        escrow.rotate(newOperator, newApprover, NEVER, ...signatures),
        "BadSignature",
        operator,
        anyValue,
      );
    }
  });

  it("F15: a deposit's authorization fits no other game and no other escrow", async () => {
    const twin = await deployEscrow(usdc, feeRecipient, operator, approver);
    await twin.connect(operator).open(GAME, BUY_IN, referee);
    await openGame([], { gameId: OTHER_GAME });
    const signature = await authorization(alice);

    await expectTokenError(
      escrow.depositWithAuthorization(OTHER_GAME, alice, NEVER, signature),
      "InvalidAuthorization",
      alice,
    );
    await expectTokenError(twin.depositWithAuthorization(GAME, alice, NEVER, signature), "InvalidAuthorization", alice);
  });

  for (const approvesAll of [true, false]) {
    it(`F16: an approver whose EIP-7702 delegate approves ${approvesAll ? "anything" : "nothing"} is judged by its key`, async () => {
      const [key] = crowd(1);
      const delegate = await ethers.deployContract("CarelessDelegate", [approvesAll]);
      const delegation = await key.authorize({ address: delegate.target, chainId, nonce: 0 });
      await stranger.sendTransaction({ type: 4, to: stranger, authorizationList: [delegation] });
      await escrow.rotate(...(await rotation(operator, key)));
      await lockGame();

      const answer = await delegate.attach(key.address).isValidSignature(ethers.ZeroHash, "0x");
      expect(answer).to.equal(approvesAll ? "0x1626ba7e" : "0x00000000");
      await expectRefused(await approval([alice], { signer: operator }), { signer: key });
      await expect(settle([alice], { signer: key })).to.emit(escrow, "Settled");
    });
  }

  it("F16: a contract one byte longer than a delegation is asked", async () => {
    const [account] = crowd(1);
    const returnMagicValue = "0x631626ba7e60e01b5f5260205ff3";
    await ethers.provider.send("hardhat_setCode", [account.address, ethers.zeroPadBytes(returnMagicValue, 24)]);
    await escrow.rotate(...(await rotation(operator, account)));
    await lockGame();

    await expect(escrow.settle(GAME, [alice], RESULT_HASH, "0x")).to.emit(escrow, "Settled");
  });
});
