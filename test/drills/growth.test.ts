// An oracle with many finished games. Rows are counted here, and `npm run bench -- stored` has the times.
import { join } from "node:path";
import { expect } from "chai";
import { sql } from "kysely";
import { ForeignTransactions } from "../../oracle/monitor/foreign.ts";
import { buildReport } from "../../oracle/reports/report.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { readHoldings } from "../../oracle/service/verdict.ts";
import { escrowState, readCursor } from "../../oracle/store/cursor.ts";
import { createStore } from "../../oracle/store/store.ts";
import { operator, players } from "../support/chain.ts";
import { embed } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { grow, regular, rival } from "../support/grown.ts";
import { spy } from "../support/spies.ts";
import { countVisits } from "../support/visits.ts";
import { until } from "../support/wait.ts";
import { addLiveGames, ask, PASSES, requestsOf } from "../support/workload.ts";

const GAMES = 1_500;

describe("with many finished games", () => {
  let grown, chain, store, oracle, visits, openGame;
  before(async () => {
    const file = join(tempFolder(), "oracle.sqlite");
    grown = await grow(file, GAMES);
    ({ chain, firstFreeId: openGame } = grown);
    store = createStore(file);
    visits = countVisits(file);
    oracle = await embed(chain, grown.settings);
    await oracle.ready();
    await addLiveGames(grown, oracle.url);
  });
  after(async () => {
    visits.stop();
    await oracle.stop();
    await Promise.all([store.close(), grown.stop()]);
  });

  it("a regular's verdict has the games that are on, and the old one that is named", async () => {
    const gamesOf = ({ reason, deposits }) => [reason, deposits.map(({ gameId }) => BigInt(gameId))];
    expect(gamesOf(await oracle.verdict(regular))).to.deep.equal([null, [openGame]]);
    expect(gamesOf(await oracle.verdict(regular, "?gameId=2"))).to.deep.equal(["game_not_open", [2n]]);
    const [reason, locked] = gamesOf(await oracle.verdict(rival));
    expect([reason, locked.toSorted()]).to.deep.equal(["game_not_open", [openGame + 1n, openGame + 2n]]);
  });

  it("a verdict reads a wallet's games together, and none by itself", async () => {
    // The oracle's loops read games too, at any moment. So only this connection's statements are counted.
    const countStatements = (wallet) =>
      store.read(async (db) => {
        const transformQuery = spy(({ node }) => node);
        const counted = db.withPlugin({ transformQuery, transformResult: async ({ result }) => result });
        const holdings = await readHoldings(counted, escrowState(await readCursor(db)), { wallet: wallet.address });
        return { games: holdings.length, statements: transformQuery.calls.length };
      });
    const [two, three] = [await countStatements(rival), await countStatements(regular)];
    expect([two.games, three.games]).to.deep.equal([2, 3]);
    expect(three.statements).to.equal(two.statements).and.be.above(1);
  });

  it("a foreign call is found where a reorg has put it in the place of one that had its look", async () => {
    const foreign = await ForeignTransactions.follow({ store }, operator.address, await store.read(readCursor));
    const look = async () => foreign.inEscrow(await store.read(readCursor));
    const beforeDeposit = await chain.rpc("evm_snapshot");
    await chain.deposit(players[4], openGame);
    await oracle.reach(openGame, ({ deposits }) => deposits.length === 3);
    expect(await look()).to.equal(undefined);

    await chain.rpc("evm_revert", beforeDeposit);
    const hash = await chain.send(operator, chain.escrow, "open", openGame + 9n, 1n, operator.address);
    await oracle.reach(openGame + 9n, "open");
    expect((await look()).cause).to.equal(hash);
  });

  it("no statement goes through them, from the start and a reorg to every route and pass", async () => {
    for (const request of Object.values(requestsOf(grown)).flatMap(Object.values)) await ask(oracle.url, request);
    for (const pass of Object.values(PASSES)) await store.read(pass);
    const readMetrics = async () => (await fetch(`${oracle.url}/metrics`)).text();
    await until(async () => /^island_operator_balance_eth /m.test(await readMetrics()), "a round of the watch");

    // Each copy has every kind of game and row, so even a search of one rare kind visits this many.
    expect([...visits.most].filter(([, rows]) => rows >= grown.copies)).to.deep.equal([]);
    for (const words of ['"relays"', '"deliveries"', "row_number()", 'delete from "events"', "sum(unpaid)"])
      expect([...visits.most.keys()].join(), "what was counted").to.include(words);

    const everyOpen = `select max(id) from messages where type = 'Open'`;
    await store.read((db) => sql.raw(everyOpen).execute(db));
    expect(visits.most.get(everyOpen), "a search that does grow").to.be.above(GAMES);
    visits.stop();
  });

  it("the books balance, and their pages have every entry once", async () => {
    const source = { chain: await connect({ rpcUrls: [chain.url] }), store, escrow: chain.address, token: chain.token };
    const { closing, totals, house, readRows, readOwed, readGames, missingGas } = await buildReport(source, {
      start: null,
      end: null,
    });
    const pages = await Array.fromAsync(readRows(["entries", "gas"]));
    const sum = (name, field) => pages.flatMap((page) => page[name]).reduce((total, row) => total + row[field], 0n);
    const balance = await chain.balanceOf(chain.address);
    expect([closing.total, sum("entries", "amount"), sum("gas", "wei")]).to.deep.equal([
      balance,
      balance,
      totals.gasWei,
    ]);
    expect(pages.length, "pages").to.be.at.least(10);
    expect(missingGas).to.deep.equal([]);

    const total = (rows, field) => rows.reduce((sum, row) => sum + row[field], 0n);
    expect(total((await Array.fromAsync(readOwed())).flat(), "amount")).to.equal(balance);
    const gamePages = await Array.fromAsync(readGames());
    const games = gamePages.flat();
    // The copies, the four games that were added, and the foreign one.
    expect(new Set(games.map(({ gameId }) => gameId)).size).to.equal(GAMES + 5);
    expect([games.length, total(games, "fee"), house.fees]).to.deep.equal([GAMES + 5, -totals.fee, -totals.fee]);
    const settledIn = (page) => page.filter(({ status }) => status === "settled").length;
    expect(Math.max(...gamePages.map(settledIn)), "finished games that were kept in memory").to.be.below(100);
  });
});
