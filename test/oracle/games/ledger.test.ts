import { expect } from "chai";
import { entriesOf, owedBy, sumOf } from "../../../oracle/games/books.ts";
import { ledgerOf } from "../../../oracle/games/ledger.ts";
import { Contract, ESCROW, histories, HOUSE, WALLETS } from "../../support/model/contract.ts";
import { A, B, BUY_IN, C, GAME, onChain } from "../../support/model/facts.ts";
import { holds, sum } from "../../support/model/properties.ts";

const ACCOUNTS = [...WALLETS, HOUSE];
const amountOf = (items) => sum(items.map(({ amount }) => amount));

describe("the ledger", () => {
  holds(
    "conserves money: each account has gained what was delivered to it, less what it put in",
    histories,
    (contract) => {
      const { payouts } = ledgerOf(contract.events);
      for (const account of ACCOUNTS) {
        const paidIn = contract.events.filter(({ name, wallet }) => name === "Deposited" && wallet === account);
        const due = payouts.filter(({ wallet }) => wallet === account);
        expect(amountOf(due.filter(({ delivered }) => delivered)) - amountOf(paidIn)).to.equal(
          contract.balanceOf(account),
        );
        expect(amountOf(due.filter(({ delivered }) => !delivered))).to.equal(contract.credits.get(account) ?? 0n);
      }
    },
  );

  holds("has each game and each stake as the contract stores them", histories, (contract) => {
    const { games, deposits } = ledgerOf(contract.events);
    expect([...games.keys()]).to.deep.equal([...contract.games.keys()]);
    for (const [gameId, { stakes, ...stored }] of contract.games) {
      const unspent = stored.status === "settled" ? contract.holders(gameId, "held").length : stakes.size;
      expect(games.get(gameId)).to.deep.include({ ...stored, unpaid: unspent });
      const staked = [...deposits.values()].filter((held) => held.gameId === gameId && held.status !== "refunded");
      expect(staked.map(({ wallet, status }) => [wallet, status])).to.have.deep.members([...stakes]);
    }
  });

  holds("numbers the payouts of each call from 0", histories, ({ events }) => {
    for (const call of Map.groupBy(ledgerOf(events).payouts, ({ serial }) => serial).values())
      expect(call.map(({ ordinal }) => ordinal)).to.deep.equal([...call.keys()]);
  });

  it("tells a player's two credits apart where the player takes the fee too", () => {
    const contract = new Contract(A);
    contract.open(GAME, 10n);
    contract.deposit(GAME, A);
    contract.lock(GAME, [A]);
    contract.frozen.add(A);
    contract.settle(GAME, [A]);
    const onlyThePrizeRefused = contract.events.slice(0, -1);
    expect(ledgerOf(onlyThePrizeRefused).payouts.map(({ kind, credited }) => [kind, credited])).to.deep.equal([
      ["prize", true],
      ["fee", false],
    ]);
  });

  for (const [lost, next] of [
    ["Opened", "Deposited"],
    ["Deposited", "Locked"],
    ["Settled", "Credited"],
  ]) {
    it(`refuses a history that has lost its ${lost}`, () => {
      const { events } = onChain("locked", (contract) => contract.frozen.add(A) && contract.settle(GAME, [A]));
      const damaged = events.filter(({ name }) => name !== lost);
      expect(() => ledgerOf(damaged)).to.throw(new RegExp(`^${next} in 0x\\d+ does not follow`));
    });
  }
});

describe("the books", () => {
  holds("owe exactly what the escrow holds, of which its credits", histories, (contract) => {
    const [total, credits] = [contract.balanceOf(ESCROW), sum([...contract.credits.values()])];
    expect(owedBy(ledgerOf(contract.events))).to.deep.equal({ deposits: total - credits, credits, total });
  });

  holds("have entries that add up to what the ledger owes, after any event", histories, ({ events }) => {
    for (const count of events.keys()) {
      const earlier = events.slice(0, count + 1);
      const [entries, { total, credits }] = [entriesOf(earlier), owedBy(ledgerOf(earlier))];
      expect([sumOf(entries), sumOf(entries, ["credit", "claim"])]).to.deep.equal([total, credits]);
    }
  });

  holds("have entries for each account that add up to what it has parted with", histories, (contract) => {
    const entries = entriesOf(contract.events);
    for (const account of ACCOUNTS)
      expect(amountOf(entries.filter(({ wallet }) => wallet === account))).to.equal(-contract.balanceOf(account));
  });

  it("put a refused prize back until its claim, which belongs to no game", () => {
    const contract = onChain("locked");
    contract.frozen.add(B);
    contract.settle(GAME, [A, B]);
    contract.refundFor(GAME, [C]);
    contract.frozen.clear();
    contract.claim(B);
    expect(
      entriesOf(contract.events).map(({ kind, gameId, wallet, amount }) => [kind, gameId, wallet, amount]),
    ).to.deep.equal([
      ...[A, B, C].map((wallet) => ["deposit", GAME, wallet, BUY_IN]),
      ["prize", GAME, A, -900_001n],
      ["prize", GAME, B, -900_001n],
      ["fee", GAME, HOUSE, -200_000n],
      ["credit", GAME, B, 900_001n],
      ["refund", GAME, C, -BUY_IN],
      ["claim", null, B, -900_001n],
    ]);
  });
});
