// Where a query must say what games/ defines, the two agree.
import { expect } from "chai";
import * as fc from "fast-check";
import { owedBy } from "../../../oracle/games/books.ts";
import { ledgerOf } from "../../../oracle/games/ledger.ts";
import { chainStatusAt } from "../../../oracle/games/status.ts";
import { isExpired, isLive } from "../../../oracle/store/conditions.ts";
import { insertMessages } from "../../../oracle/store/facts.ts";
import { depositRow, gameRow, payoutRow } from "../../../oracle/store/rows.ts";
import { findCreditedAccounts, findGames, findGamesWithWork } from "../../../oracle/store/search.ts";
import { openStore } from "../../../oracle/store/store.ts";
import { noteOpened } from "../../../oracle/store/unopened.ts";
import { readOwed } from "../../../oracle/store/watch.ts";
import { onEachDatabase } from "../../support/databases.ts";
import { ESCROW, histories } from "../../support/model/contract.ts";
import { GAME } from "../../support/model/facts.ts";
import { plays } from "../../support/model/game.ts";
import { RUNS } from "../../support/model/properties.ts";

async function replaceRows(db, tables) {
  for (const [table, rows] of Object.entries(tables)) {
    await db.deleteFrom(table).execute();
    if (rows.length > 0) await db.insertInto(table).values(rows).execute();
  }
}

async function storeLedger(db, { events }) {
  const ledger = ledgerOf(events);
  await replaceRows(db, { games: [...ledger.games.values()].map(gameRow), payments: ledger.payouts.map(payoutRow) });
  return ledger;
}

describe("the store's queries", () => {
  onEachDatabase(({ newDatabase }) => {
    let store;
    before(async () => (store = await openStore(await newDatabase(), { chainId: 1, escrow: ESCROW })));

    const holds = (name, values, numRuns, check) =>
      it(name, () =>
        store.write((db) =>
          fc.assert(
            fc.asyncProperty(values, (value) => check(db, value)),
            { ...RUNS, numRuns },
          ),
        ),
      );

    describe("agree with games/", () => {
      after(() => store.close());

      holds("on what is owed, and to whom", histories, 60, async (db, contract) => {
        const ledger = await storeLedger(db, contract);
        expect(await readOwed(db)).to.equal(owedBy(ledger).total);
        expect(await findCreditedAccounts(db)).to.have.members([...contract.credits.keys()]);
      });

      holds("on what has expired, in the seconds around each deadline", histories, 15, async (db, contract) => {
        const games = [...(await storeLedger(db, contract)).games.values()];
        for (const now of games.flatMap(({ deadline }) => [deadline - 1, deadline, deadline + 1])) {
          for (const [condition, statuses] of [
            [isExpired(now), ["expired"]],
            [isLive(now), ["open", "locked"]],
            [isLive(now, "open"), ["open"]],
            [isLive(now, "locked"), ["locked"]],
          ]) {
            const rows = await db.selectFrom("games").select("gameId").where(condition).execute();
            const expected = games.filter((game) => statuses.includes(chainStatusAt(game, now)));
            expect(rows.map(({ gameId }) => BigInt(gameId))).to.have.members(expected.map(({ gameId }) => gameId));
          }
        }
      });

      holds("never missing a game that has a status, or a call that is due", plays, 20, async (db, { moments }) => {
        await replaceRows(db, { messages: [], unopened: [] });
        let stored = 0;
        for (const { facts, status, due } of moments) {
          await replaceRows(db, {
            games: facts.chain ? [gameRow(facts.chain)] : [],
            deposits: facts.deposits.map(depositRow),
          });
          if (facts.chain) await noteOpened(db, [GAME]);
          await insertMessages(db, facts.messages.slice(stored));
          stored = facts.messages.length;

          const listed = await findGames(db, facts.escrow, { status }, Number.MAX_SAFE_INTEGER, 10);
          expect(
            listed.map(({ gameId }) => gameId),
            status,
          ).to.deep.equal([GAME]);
          if (due.length > 0) expect(await findGamesWithWork(db, facts.escrow), due[0][0]).to.deep.equal([GAME]);
        }
      });
    });
  });
});
