import { expect } from "chai";
import { id, MaxUint256, ZeroHash } from "ethers";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, keyOf, operator, players, referee, startChain, stranger, USDC } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { afterTest } from "../support/lifetime.ts";
import { digestOf, pathOf, sign } from "../support/messages.ts";
import { assertProblem } from "../support/oracle.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const allRefunded = ({ deposits }) => deposits.every(({ status }) => status === "refunded");

describe("an approval", () => {
  it("is waited for: later games are opened and settled, and nothing is sent for this one", async () => {
    const { gameId } = await oracle.proposedGame();
    const nonce = await chain.operatorNonce();
    await chain.skip(6 * 86_400);
    await oracle.settledGame();

    expect(await chain.operatorNonce()).to.equal(nonce + 3);
    expect((await oracle.game(gameId)).status).to.equal("awaiting_approval");
    expect((await chain.escrow.getGame(gameId)).status).to.equal(2n);
  });

  it("counts from the approver alone", async () => {
    const { gameId, settlement, resultHash } = await oracle.proposedGame();
    const before = await oracle.game(gameId);
    const messages = {
      Settlement: settlement,
      Void: { gameId, resultHash: ZeroHash },
      Rejection: { gameId, resultHash, reason: "no" },
    };
    for (const wallet of [operator, referee, stranger]) {
      for (const [type, message] of Object.entries(messages)) {
        const problem = assertProblem(
          await oracle.send(wallet, type, message),
          401,
          "bad_signature",
          new RegExp(wallet.address),
        );
        expect(problem.recovered).to.equal(wallet.address);
      }
    }
    expect(await oracle.game(gameId)).to.deep.equal(before);
  });

  it("can be signed from the proposal's typed data by a wallet", async () => {
    const { gameId } = await oracle.proposedGame();
    const { typedData } = (await oracle.game(gameId)).proposal;
    const { EIP712Domain, ...types } = typedData.types;
    expect(EIP712Domain.length).to.equal(4);
    const signature = await approver.signTypedData(typedData.domain, types, typedData.message);
    expect(
      (await oracle.post(pathOf("Settlement", gameId), { message: typedData.message, signature })).status,
    ).to.equal(202);
    await oracle.reach(gameId, "settled");
  });

  it("must be of the proposal, to the unit", async () => {
    const { gameId, settlement, resultHash, seats } = await oracle.proposedGame();
    for (const change of [
      { winners: [seats[1].wallet] },
      { prize: settlement.prize + 1n },
      { fee: 0n },
      { resultHash: id("other") },
    ]) {
      assertProblem(await oracle.send(approver, "Settlement", { ...settlement, ...change }), 409, "stale_approval");
    }
    assertProblem(await oracle.send(approver, "Void", { gameId, resultHash }), 409, "stale_approval");
    expect((await oracle.game(gameId)).status).to.equal("awaiting_approval");
  });

  it("goes to the higher revision after a rejection", async () => {
    const { gameId, result, resultHash, settlement, seats } = await oracle.proposedGame();
    const rejected = await oracle.accept(approver, "Rejection", { gameId, resultHash, reason: "BIRCH won" });
    expect([rejected.status, rejected.proposal.rejection]).to.deep.equal(["rejected", { reason: "BIRCH won" }]);

    const { status, proposal } = await oracle.accept(referee, "Result", { ...result, revision: 2, winners: ["BIRCH"] });
    expect([status, proposal.revision, proposal.rejection]).to.deep.equal(["awaiting_approval", "2", null]);
    expect(proposal.warnings.map(({ code }) => code)).to.deep.equal(["ballots_disagree", "revised"]);
    assertProblem(await oracle.send(approver, "Settlement", settlement), 409, "stale_approval");

    const before = await chain.balanceOf(players[1]);
    await oracle.accept(approver, "Settlement", {
      ...settlement,
      winners: [seats[1].wallet],
      resultHash: proposal.resultHash,
    });
    await oracle.reach(gameId, "settled");
    expect(await chain.balanceOf(players[1])).to.equal(before + 2_700_000n);
  });

  it("is final once accepted, even before it is mined", async () => {
    const { gameId, result, resultHash, settlement } = await oracle.proposedGame();
    await chain.rpc("evm_setAutomine", false);
    afterTest(() => chain.rpc("evm_setAutomine", true));
    await oracle.accept(approver, "Settlement", settlement);

    const { transactions } = await oracle.reach(gameId, (game) => game.transactions.length === 3);
    expect(transactions[2]).to.deep.equal({ kind: "settle", finality: "pending", hash: null, blockNumber: null });
    assertProblem(await oracle.send(referee, "Result", { ...result, revision: 2 }), 409, "wrong_status", /settling/);
    assertProblem(await oracle.send(approver, "Void", { gameId, resultHash: ZeroHash }), 409, "wrong_status");
    assertProblem(await oracle.send(approver, "Rejection", { gameId, resultHash, reason: "" }), 409, "wrong_status");
    expect((await oracle.send(approver, "Settlement", settlement)).status).to.equal(200);

    await chain.rpc("evm_setAutomine", true);
    await oracle.reach(gameId, "settled");
  });

  it("is not needed to get out: a Void with a zero hash refunds an open, a locked or a proposed game", async () => {
    const before = await chain.balanceOf(players[0]);
    for (const { gameId } of [await oracle.openGame(), await oracle.lockedGame(), await oracle.proposedGame()]) {
      expect((await oracle.accept(approver, "Void", { gameId, resultHash: ZeroHash })).status).to.equal("cancelling");
      expect((await oracle.reach(gameId, allRefunded)).status).to.equal("cancelled");
    }
    expect(await chain.balanceOf(players[0])).to.equal(before);
  });

  it("comes too late once the game has expired, and everyone is refunded", async () => {
    const { gameId, settlement } = await oracle.proposedGame();
    await chain.skip(7 * 86_400 + 1);
    assertProblem(await oracle.send(approver, "Settlement", settlement), 409, "wrong_status", /expired/);
    const { payouts } = await oracle.reach(gameId, allRefunded);
    expect(payouts.map(({ kind, amount }) => [kind, BigInt(amount)])).to.deep.equal(Array(3).fill(["refund", USDC]));
  });

  it("goes back to the new approver when the old one is rotated out before it is mined", async () => {
    const { gameId, settlement } = await oracle.proposedGame();
    const next = keyOf("next approver");
    const rotation = { operator: operator.address, approver: next.address, nonce: 0, deadline: MaxUint256 };
    const signatures = await Promise.all(
      [operator, approver].map((wallet) => sign(wallet, chain.domain, "Rotation", rotation)),
    );

    await chain.giveEth(operator, 0n);
    await oracle.accept(approver, "Settlement", settlement);
    await oracle.reach(gameId, (game) => game.problem?.code === "operator_unfunded");
    await chain.send(chain.admin, chain.escrow, "rotate", operator.address, next.address, MaxUint256, ...signatures);
    await chain.giveEth(operator);
    await oracle.reach(gameId, "awaiting_approval");

    assertProblem(await oracle.send(approver, "Settlement", settlement), 401, "bad_signature");
    await oracle.accept(next, "Settlement", settlement);
    await oracle.reach(gameId, "settled");
  });
});

describe("a Safe as the approver", () => {
  it("a 2-of-3 Safe approves with two owners, and not with one", async () => {
    let safe;
    const chain = await startChain({ approverOf: async (signer) => (safe = await deploySafe(signer)).address });
    const oracle = await embedWithKey(chain);
    afterTest(() => oracle.stop().then(chain.stop));
    const { gameId, settlement: message } = await oracle.proposedGame();
    const approve = async (owners) =>
      oracle.post(pathOf("Settlement", gameId), {
        message,
        signature: await safe.sign(digestOf(chain.domain, "Settlement", message), owners),
      });

    assertProblem(await approve(safe.owners.slice(0, 1)), 401, "bad_signature");
    expect((await approve(safe.owners.slice(1))).status).to.equal(202);
    await oracle.reach(gameId, "settled");
  });
});
