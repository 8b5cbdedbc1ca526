import { expect } from "chai";
import {
  approver,
  deployer,
  ethers,
  feeRecipient,
  operator,
  players,
  referee,
  stranger,
  time,
} from "./support/chain.ts";
import { BUY_IN, DAY, escrow, freshEscrow, GAME, OTHER_GAME, reach, Status, statusesBut } from "./support/escrow.ts";
import { expectError, expectLogs, expectValues } from "./support/expectations.ts";

describe("open", () => {
  const MAX_BUY_IN = 2n ** 128n - 1n;

  beforeEach(freshEscrow);

  it("opens a game for 30 days, and names its referee", async () => {
    const opened = await escrow.open(GAME, BUY_IN, referee);
    const deadline = BigInt(await time.latest()) + 30n * DAY;

    await expectLogs(opened, ["Opened", GAME, referee, BUY_IN, deadline]);
    expectValues(await escrow.getGame(GAME), [Status.Open, BUY_IN, 0, deadline]);
    expectValues(await escrow.getGame(OTHER_GAME), [Status.None, 0, 0, 0]);
  });

  it("takes any id, and any buy-in from one unit to the maximum", async () => {
    await escrow.open(0, 1, referee);
    await escrow.open(ethers.MaxUint256, MAX_BUY_IN, referee);

    expect((await escrow.getGame(0)).buyIn).to.equal(1);
    expect((await escrow.getGame(ethers.MaxUint256)).buyIn).to.equal(MAX_BUY_IN);
  });

  it("refuses a buy-in of zero, or one that storage would cut short", async () => {
    await expectError(escrow.open(GAME, 0, referee), "BadBuyIn", 0, MAX_BUY_IN);
    await expectError(escrow.open(GAME, MAX_BUY_IN + 1n, referee), "BadBuyIn", MAX_BUY_IN + 1n, MAX_BUY_IN);
  });

  it("is the operator's alone", async () => {
    for (const caller of [deployer, approver, feeRecipient, referee, stranger, ...players]) {
      await expectError(escrow.connect(caller).open(GAME, BUY_IN, referee), "NotOperator", caller, operator);
    }
  });

  for (const status of statusesBut("None")) {
    it(`refuses the id of a game that is ${status}`, async () => {
      await reach(status);

      await expectError(escrow.open(GAME, BUY_IN, referee), "WrongStatus", GAME, Status[status]);
    });
  }
});
