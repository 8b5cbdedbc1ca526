import { expect } from "chai";
import { ZeroHash } from "ethers";
import { approver, house, players, referee, startChain } from "../support/chain.ts";
import { embedWithKey } from "../support/embedded.ts";
import { ENDINGS } from "../support/files.ts";
import { digestOf } from "../support/messages.ts";

const chain = await startChain();
const oracle = await embedWithKey(chain);
after(() => oracle.stop().then(chain.stop));

const holders = [...players, house].map(({ address }) => address);
const balances = async () =>
  Object.fromEntries(await Promise.all(holders.map(async (wallet) => [wallet, await chain.balanceOf(wallet)])));

/** One game for each way to divide a pot. recount.test.ts has the winners and the payouts of all the endings. */
const PLAYED = [
  "fewest-votes: player",
  "finale: host",
  "finale: house",
  "jury-of-two: house",
  "no-survivor: void",
  "split: host and house and player",
  "split: house and player",
];

describe("a game of The Island is paid out as its ending says", () => {
  for (const name of PLAYED) {
    const { buyIn, seats, ballots, winners, expected } = ENDINGS.find((ending) => ending.name === name);
    it(name, async () => {
      const due = await balances();
      const staked = players.filter(({ address }) => seats.some(({ wallet }) => wallet === address));
      const { gameId } = await oracle.openGame(staked, { buyIn: BigInt(buyIn) });
      for (const wallet of staked) expect((await oracle.verdict(wallet, `?gameId=${gameId}`)).ok).to.equal(true);
      await oracle.accept(referee, "Roster", { gameId, revision: 1, seats });
      await oracle.reach(gameId, "locked");

      const result = {
        gameId,
        revision: 1,
        rules: "island-v0",
        seats,
        winners,
        ballots,
        transcriptHash: ZeroHash,
        transcriptUri: "",
      };
      const resultHash = digestOf(chain.domain, "Result", result);
      const { status, proposal } = await oracle.accept(referee, "Result", result);
      expect(status).to.equal("awaiting_approval");
      expect(proposal.resultHash).to.equal(resultHash);
      expect({ outcome: proposal.outcome, fee: proposal.fee, payouts: proposal.payouts }).to.deep.equal(expected);

      if (expected.outcome === "void") {
        await oracle.accept(approver, "Void", { gameId, resultHash });
        await oracle.reach(gameId, (game) => game.status === "cancelled" && game.payouts.length === staked.length);
      } else {
        const prize = expected.payouts.reduce((sum, { amount }) => sum + BigInt(amount), 0n);
        await oracle.accept(approver, "Settlement", {
          gameId,
          winners: expected.payouts.map(({ wallet }) => wallet),
          prize,
          fee: expected.fee,
          resultHash,
        });
        const game = await oracle.reach(gameId, "settled");

        const [settled] = await chain.escrow.queryFilter(chain.escrow.filters.Settled(gameId));
        expect(settled.args.resultHash).to.equal(resultHash);
        expect(game.transactions.map(({ kind }) => kind)).to.deep.equal(["open", "lock", "settle"]);
        expect(game.transactions[2].hash).to.equal(settled.transactionHash);
        expect(game.payouts.map(({ name, wallet, amount }) => ({ name, wallet, amount }))).to.deep.equal([
          ...expected.payouts,
          { name: null, wallet: house.address, amount: expected.fee },
        ]);
        for (const { address } of staked) due[address] -= BigInt(buyIn);
        for (const { wallet, amount } of expected.payouts) due[wallet] += BigInt(amount);
        due[house.address] += BigInt(expected.fee);
      }
      expect(await balances()).to.deep.equal(due);
      expect(await chain.balanceOf(chain.address)).to.equal(0n);
    });
  }
});
