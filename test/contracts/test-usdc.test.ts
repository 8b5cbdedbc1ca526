import { expect } from "chai";
import { alice, bob, carol, ethers, stranger, time } from "./support/chain.ts";
import { freshEscrow, FUNDS, NEVER, usdc } from "./support/escrow.ts";
import { expectBalances, expectTokenError, expectValues, logsOf } from "./support/expectations.ts";
import { signAuthorization } from "./support/signatures.ts";

describe("TestUSDC behaves as USDC does", () => {
  const nonce = ethers.id("any nonce");

  async function receive({ signer = alice, caller = bob, ...changes } = {}) {
    const message = {
      from: alice.address,
      to: bob.address,
      value: 5,
      validAfter: 0,
      validBefore: NEVER,
      nonce,
      ...changes,
    };
    const signature = await signAuthorization(signer, usdc, message);
    return usdc.connect(caller).receiveWithAuthorization(...Object.values(message), signature);
  }

  beforeEach(freshEscrow);

  it("has 6 decimals, and the EIP-712 name and version of USDC on Base", async () => {
    expectValues(await Promise.all([usdc.decimals(), usdc.name(), usdc.version()]), [6, "USD Coin", "2"]);
  });

  it("stops a frozen address from sending, receiving and spending, until it is thawed", async () => {
    await usdc.connect(bob).approve(alice, 1);
    await usdc.blacklist(alice);

    await expectTokenError(usdc.connect(alice).transfer(bob, 1), "Frozen", alice);
    await expectTokenError(usdc.connect(bob).transfer(alice, 1), "Frozen", alice);
    await expectTokenError(usdc.connect(alice).transferFrom(bob, carol, 1), "Frozen", alice);
    await expectTokenError(receive(), "Frozen", alice);

    await usdc.unBlacklist(alice);
    await usdc.connect(alice).transfer(bob, 1);
    await expectBalances([bob, FUNDS + 1n]);
  });

  it("lets a frozen address approve", async () => {
    await usdc.blacklist(alice);
    await usdc.connect(alice).approve(bob, 3);

    expect(await usdc.allowance(alice, bob)).to.equal(3);
  });

  it("stops every transfer and approval during a pause", async () => {
    await usdc.pause();

    await expectTokenError(usdc.connect(alice).transfer(bob, 1), "TokenPaused");
    await expectTokenError(usdc.connect(alice).approve(bob, 1), "TokenPaused");
    await expectTokenError(receive(), "TokenPaused");

    await usdc.unpause();
    await usdc.connect(alice).transfer(bob, 1);
    await expectBalances([bob, FUNDS + 1n]);
  });

  it("honours an authorization once", async () => {
    expectValues(await logsOf(receive()), [
      ["AuthorizationUsed", alice, nonce],
      ["Transfer", alice, bob, 5],
    ]);
    expect(await usdc.authorizationState(alice, nonce)).to.equal(true);
    await expectTokenError(receive(), "AuthorizationAlreadyUsed", alice, nonce);
  });

  it("honours it only from the payer, and only for the payee's own call", async () => {
    await expectTokenError(receive({ signer: stranger }), "InvalidAuthorization", alice);
    await expectTokenError(receive({ caller: stranger }), "CallerNotPayee", stranger, bob);
  });

  it("honours it only strictly between validAfter and validBefore", async () => {
    const now = (await time.latest()) + 600;
    const receiveNow = (validAfter, validBefore) =>
      time.setNextBlockTimestamp(now).then(() => receive({ validAfter, validBefore }));

    await expectTokenError(receiveNow(now, now + 1), "AuthorizationOutOfTime", now, now + 1);
    await expectTokenError(receiveNow(now - 1, now), "AuthorizationOutOfTime", now - 1, now);
    await expect(receiveNow(now - 1, now + 1)).to.emit(usdc, "Transfer");
  });
});
