import { expect } from "chai";
import { depositStateOf } from "../../../oracle/games/facts.ts";
import { statusOf } from "../../../oracle/games/status.ts";
import { verdictOf } from "../../../oracle/games/verdict.ts";
import { address, hash, REFEREE, WALLETS } from "../../support/model/contract.ts";
import { A, GAME } from "../../support/model/facts.ts";
import { plays } from "../../support/model/game.ts";
import { holds } from "../../support/model/properties.ts";

const ESCROW = { block: 9, safeBlock: 0, finalizedBlock: 0 };
const OTHER = address(80);

describe("a verdict", () => {
  holds("is yes for exactly the wallets that a Roster could seat", plays, ({ moments }) => {
    for (const { facts, seatable } of moments) {
      const holdingsOf = (wallet) =>
        facts.deposits
          .filter((deposit) => deposit.wallet === wallet)
          .map((deposit) => ({
            deposit,
            state: depositStateOf(facts, deposit),
            referee: REFEREE,
            gameStatus: statusOf(facts),
          }));
      for (const filters of [{}, { gameId: GAME, referee: REFEREE }]) {
        const admitted = WALLETS.filter((wallet) => verdictOf({ wallet, ...filters }, holdingsOf(wallet), ESCROW).ok);
        expect(admitted).to.deep.equal(seatable);
      }
    }
  });

  const holding = (gameId, state, gameStatus = "open", referee = REFEREE) => ({
    deposit: { gameId, wallet: A, amount: 1_000_000n, status: state, transactionHash: hash(1), blockNumber: 1 },
    ...{ state, gameStatus, referee },
  });
  for (const [name, filters, holdings, reason, games, detail] of [
    [
      "one good deposit among others",
      {},
      [holding(1n, "refunded"), holding(2n, "held")],
      null,
      [2n],
      /1.00 USDC for game 2/,
    ],
    ["a refund", {}, [holding(1n, "refunded")], "refunded", [1n], /was refunded/],
    ["a release", {}, [holding(1n, "released")], "refunded", [1n], /on its way back/],
    ["a game that is locking", {}, [holding(1n, "held", "locking")], "game_not_open", [1n], /nobody can join/],
    [
      "a finished game that is named",
      { gameId: 1n },
      [holding(1n, "seated", "settled")],
      "game_not_open",
      [1n],
      /game 1/,
    ],
    [
      "a finished game that is not",
      {},
      [holding(1n, "seated", "settled")],
      "no_deposit",
      [],
      /any open game as of block 9/,
    ],
    ["another game", { gameId: 2n }, [holding(1n, "held")], "other_game", [1n], /not for this table/],
    ["another game, where game 0 is named", { gameId: 0n }, [holding(1n, "held")], "other_game", [1n], /game 1/],
    [
      "another referee's game",
      { referee: REFEREE },
      [holding(1n, "held", "open", OTHER)],
      "other_game",
      [1n],
      /game 1/,
    ],
    ["a refund in another game", { gameId: 2n }, [holding(1n, "refunded")], "no_deposit", [], /for game 2/],
  ]) {
    it(`on ${name}: ${reason ?? "yes"}`, () => {
      const verdict = verdictOf({ wallet: A, ...filters }, holdings, ESCROW);
      expect(verdict).to.include({ ok: reason === null, reason, asOfBlock: 9 });
      expect(verdict.deposits.map(({ gameId }) => gameId)).to.deep.equal(games);
      expect(verdict.detail).to.match(detail);
    });
  }

  for (const [advice, arriving, gameStatus] of [
    ["on its way through the relay", [{ gameId: 1n, referee: REFEREE }], "open"],
    ["Deposit the buy-in", [{ gameId: 2n, referee: REFEREE }], "open"],
    ["That game is locked", [], "locked"],
  ]) {
    it(`tells a wallet with no deposit "${advice}"`, () => {
      expect(verdictOf({ wallet: A, gameId: 1n }, [], ESCROW, { arriving, gameStatus }).detail).to.include(advice);
    });
  }
});
