import { expect } from "chai";
import { z } from "zod";
import { receiptOf } from "../../../oracle/games/receipt.ts";
import { parseReceipt, receiptSchema } from "../../../oracle/protocol/receipt.ts";
import { address, ESCROW, hash, histories, HOUSE, WALLETS } from "../../support/model/contract.ts";
import { A, B, BUY_IN, C, GAME, onChain, open, RESULT, ROSTER, roster } from "../../support/model/facts.ts";
import { plays } from "../../support/model/game.ts";
import { holds, sum } from "../../support/model/properties.ts";
import { answerOf } from "../../support/model/refusals.ts";

function receipt(contract, messages = [], gameId = GAME) {
  const events = contract.events.filter((event) => event.gameId === gameId || event.name === "Rotated");
  const deployment = { chainId: 1, escrow: ESCROW, token: address(80) };
  return receiptOf({ ...deployment, gameId, events, messages, timestamp: contract.now });
}
const amountOf = (items) => sum(items.map(({ amount }) => amount));

describe("a receipt", () => {
  holds("has the contract's game, and accounts for each deposit", histories, (contract) => {
    for (const [gameId, { buyIn, pot, resultHash, stakes }] of contract.games) {
      const written = receipt(contract, [], gameId);
      expect(written).to.include({ status: contract.status(gameId), buyIn, pot, resultHash });
      const left = buyIn * BigInt(stakes.size) - (resultHash ? pot : 0n);
      expect(amountOf(written.deposits) - amountOf(written.payouts)).to.equal(left);
    }
  });

  holds("lists each call of its game once, in order", histories, (contract) => {
    for (const gameId of contract.games.keys()) {
      const calls = contract.events.filter((event) => event.gameId === gameId && event.logIndex === 0);
      const listed = receipt(contract, [], gameId).transactions.map((transaction) => transaction.hash);
      expect(listed).to.deep.equal(calls.map(({ transactionHash }) => transactionHash));
    }
  });

  holds("says, with the other games' receipts, what each account has gained", histories, (contract) => {
    const receipts = [...contract.games.keys()].map((gameId) => receipt(contract, [], gameId));
    for (const account of [...WALLETS, HOUSE]) {
      const total = (list) =>
        amountOf(receipts.flatMap((written) => written[list]).filter(({ wallet }) => wallet === account));
      const gained = contract.balanceOf(account) + (contract.credits.get(account) ?? 0n);
      expect(total("payouts") - total("deposits")).to.equal(gained);
    }
  });

  holds("is read back whole from its JSON", plays, ({ contract, moments }) => {
    if (moments.length === 0) return;
    const written = receipt(contract, moments.at(-1).facts.messages);
    expect(parseReceipt(JSON.parse(JSON.stringify(z.encode(receiptSchema, written))))).to.deep.equal(written);
  });

  it("takes its names from the table that the chain seated, whatever the order of the messages", () => {
    const contract = onChain("locked");
    contract.frozen.add(C);
    contract.refundFor(GAME, [C]);
    contract.cancel(GAME);
    contract.refundFor(GAME, [A, B]);
    const { payouts } = receipt(contract, [ROSTER, roster([A, C], 2)]);
    expect(payouts.map(({ name, credited }) => [name, credited])).to.deep.equal([
      [null, true],
      ["P1", false],
      ["P2", false],
    ]);
  });

  it("names a winner, but not the fee, and lists each kind of call", () => {
    const { payouts, transactions, keys } = receipt(onChain("settled"), [RESULT]);
    expect(payouts.map(({ kind, name }) => [kind, name])).to.deep.equal([
      ["prize", "P1"],
      ["fee", null],
    ]);
    expect(transactions.map(({ kind }) => kind).join(" ")).to.equal("open deposit deposit deposit lock settle");
    expect(keys.map(({ transactionHash }) => transactionHash)).to.deep.equal([hash(1)]);
  });

  it("takes the terms from the Open until that is mined, and without one there is no game", () => {
    expect(receipt(onChain("none"), [open()])).to.include({ status: "opening", buyIn: BUY_IN, pot: 0n });
    expect(answerOf(() => receipt(onChain("none")))).to.equal("unknown_game");
  });
});
