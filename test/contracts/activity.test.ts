import { alice, bob, carol, ethers, newApprover, newOperator, referee } from "./support/chain.ts";
import {
  approvedReturn,
  authorization,
  BUY_IN,
  deployment,
  escrow,
  freshEscrow,
  GAME,
  NEVER,
  OTHER_GAME,
  rotation,
  settle,
  usdc,
} from "./support/escrow.ts";
import { expectValues, logsOf } from "./support/expectations.ts";

describe("the activity chain", () => {
  beforeEach(freshEscrow);

  it("links every kind of call to the one before, across quiet stretches", async () => {
    const calls = [
      () => escrow.open(GAME, BUY_IN, referee),
      () => escrow.connect(alice).deposit(GAME),
      () => escrow.connect(bob).deposit(GAME),
      async () => escrow.depositWithAuthorization(GAME, carol, NEVER, await authorization(carol)),
      () => escrow.connect(bob).refund(GAME),
      () => escrow.lock(GAME, [alice]),
      () => escrow.refundFor(GAME, [carol]),
      () => usdc.blacklist(alice).then(() => settle([alice])),
      () => usdc.unBlacklist(alice).then(() => escrow.claim(alice)),
      () => escrow.open(OTHER_GAME, BUY_IN, referee),
      () => escrow.cancel(OTHER_GAME),
      () => usdc.mint(escrow, BUY_IN).then(async () => escrow.returnTransfer(...(await approvedReturn()))),
      async () => escrow.rotate(...(await rotation(newOperator, newApprover))),
    ];
    let previous = await deployment.wait();

    for (const [index, call] of calls.entries()) {
      await ethers.provider.send("hardhat_mine", ["0x100"]);
      const sent = await call();

      expectValues((await logsOf(sent)).at(-1), ["Activity", index + 2, previous.blockNumber]);
      previous = await sent.wait();
      expectValues(await escrow.activity(), [index + 2, previous.blockNumber]);
    }
  });

  it("links a block's second call to that same block", async () => {
    await ethers.provider.send("evm_setAutomine", [false]);
    try {
      const first = await escrow.open(GAME, BUY_IN, referee, { gasLimit: 1_000_000 });
      const second = await escrow.cancel(GAME, { gasLimit: 1_000_000 });
      await ethers.provider.send("evm_mine", []);

      expectValues((await logsOf(second)).at(-1), ["Activity", 3, (await first.wait()).blockNumber]);
    } finally {
      await ethers.provider.send("evm_setAutomine", [true]);
    }
  });
});
