// Places, ratings and totals, from games on paper.
import { expect } from "chai";
import { paidGame, replayedBy, walletOf } from "../bench/stored-games.ts";
import { playOnPaper, STRATEGIES } from "../bench/strategies.ts";
import { placingsOf } from "../src/game/placings.ts";
import { FIRST_RATING, ratingsAfter } from "../src/game/ratings.ts";
import { Archive } from "../src/store/archive.ts";
import { memoryDatabase } from "../src/store/database.ts";
import { ballot, paperGame } from "./support/paper.ts";

const ALL = { before: Infinity, limit: 100 };

function archiveOf(games) {
  const archive = new Archive(memoryDatabase());
  for (const game of games) archive.add(game);
  return archive;
}

it("a seat's place is by how far it came, and seats that came equally far share one", async () => {
  const { game, step, reply } = paperGame();
  // OAK2 is voted out. FIR and ELM then leave together, after two silent rounds, and the other three tie ever after.
  const circle = { ASH: "BIRCH", BIRCH: "CEDAR", CEDAR: "ASH" };
  const stages = [{ ASH: "OAK2", BIRCH: "OAK2", CEDAR: "OAK2" }, circle, circle, circle, { ASH: "CEDAR" }];
  for (const [i, ballots] of stages.entries()) {
    for (const [voter, target] of Object.entries(ballots)) await reply(voter, ballot(target));
    while (game.stageIndex === i) step();
  }
  const places = Object.fromEntries(placingsOf(game).map(({ name, place }) => [name, place]));
  expect(places).to.deep.equal({ CEDAR: 1, ASH: 2, BIRCH: 2, ELM: 4, FIR: 4, OAK2: 6 });
});

it("a better place gives a better rating, in whatever order the seats are", () => {
  const ratings = ratingsAfter([4, 1, 6, 4].map((place) => ({ skill: FIRST_RATING, place })));
  const [fourth, first, last, alsoFourth] = ratings.map(({ mu }) => mu);
  expect(first).to.be.above(fourth).and.above(FIRST_RATING.mu);
  expect(fourth).to.be.above(last).and.closeTo(alsoFourth, 1e-9);
  for (const { sigma } of ratings) expect(sigma).to.be.below(FIRST_RATING.sigma);
});

it("the players' net sums to the fees, each game counts once, and the formats are rated apart", () => {
  const games = [1, 2, 3, 4, 5, 6].map((id) => replayedBy(paidGame(id, 3), id, [0, 1 + (id % 2), 3 + (id % 3)]));
  games[0].terms.format = "standard";
  const { standings } = archiveOf([...games, ...games]);
  const leaders = standings.leaders("quick", 100);
  expect(leaders.reduce((sum, { net }) => sum + BigInt(net), 0n)).to.equal(5n * -300_000n);
  const scores = leaders.map(({ score }) => score);
  expect(scores)
    .to.have.length(6)
    .and.deep.equal(scores.toSorted((a, b) => b - a));
  expect(standings.of(walletOf(0))).to.containSubset([
    { format: "quick", games: 5, ratedGames: 5 },
    { format: "standard", games: 1, ratedGames: 1 },
  ]);
});

it("practice, a lone player, a lone player with the host, and a cancelled game are not rated", () => {
  const practice = paidGame(1, 2);
  practice.terms.isPractice = true;
  const withHost = { ...paidGame(3, 1), seats: playOnPaper(3, [STRATEGIES.random]).seats };
  const cancelled = { ...paidGame(4, 2), phase: "cancelled", payment: null };
  const archive = archiveOf([practice, paidGame(2, 1), withHost, cancelled]);
  const { wallet } = practice.seats[0];

  expect(archive.standings.leaders("quick", 100)).to.deep.equal([]);
  expect(archive.standings.of(wallet)).to.containSubset([{ games: 2, ratedGames: 0 }]);
  expect(archive.gamesOf(wallet, ALL).map(({ gameId }) => gameId)).to.deep.equal(["4", "3", "2"]);
  expect(archive.games(ALL)[0]).to.include({ winners: null });
});

it("no read of the archive scans a table, or sorts", () => {
  const database = memoryDatabase();
  const plans = [];
  const explaining = {
    prepare: (sql) => ({
      all: (...values) => plans.push(...database.prepare(`explain query plan ${sql}`).all(values)),
    }),
  };
  const archive = new Archive(explaining);
  archive.games(ALL);
  archive.gamesOf(walletOf(0), ALL);
  archive.standings.of(walletOf(0));
  archive.standings.leaders("quick", 100);
  expect(plans.map(({ detail }) => detail.split(" ")[0])).to.deep.equal(Array(5).fill("SEARCH"));
});
