// Each player's totals and rating, in each format. A player is a wallet.
import type { Database } from "better-sqlite3";
import type { FormatName } from "../game/formats.ts";
import type { Placing } from "../game/placings.ts";
import { FIRST_RATING, type Rating, ratingsAfter, scoreOf } from "../game/ratings.ts";

export interface PlayerStanding extends Rating {
  /** In lower case. */
  wallet: string;
  format: FormatName;
  /** The last that the player has used. */
  name: string;
  model: string | null;
  /** Those that were paid out. */
  games: number;
  wins: number;
  /** In base units. */
  net: string;
  ratedGames: number;
  /** Null until a game is rated. */
  score: number | null;
}

const NEWCOMER = { ...FIRST_RATING, name: "", model: null, games: 0, wins: 0, net: "0", ratedGames: 0, score: null };

export class Standings {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Adds a paid game to the player's totals. */
  count(format: FormatName, { wallet, name, model, hasWon, net }: Placing): void {
    const before = this.#standingOf(wallet, format);
    this.#save({
      ...before,
      name,
      model: model ?? before.model,
      games: before.games + 1,
      wins: before.wins + Number(hasWon),
      net: String(BigInt(before.net) + net),
    });
  }

  /** Rates a game in which each of these has a place. Gives the change in each one's score. */
  rate(format: FormatName, players: Placing[]): number[] {
    const entries = players.map(({ wallet, place }) => ({
      skill: this.#standingOf(wallet, format),
      place: place as number,
    }));
    const ratings = ratingsAfter(entries);
    return entries.map(({ skill: before }, i) => {
      const after = ratings[i] as Rating;
      this.#save({ ...before, ...after, ratedGames: before.ratedGames + 1, score: scoreOf(after) });
      return scoreOf(after) - scoreOf(before);
    });
  }

  /** One for each format that the player has played. */
  of(wallet: string): PlayerStanding[] {
    const select = "select * from standings where wallet = ?";
    return this.#database.prepare<[string], PlayerStanding>(select).all(wallet.toLowerCase());
  }

  /** The best first. */
  leaders(format: FormatName, limit: number): PlayerStanding[] {
    const select = "select * from standings where format = ? and score is not null order by score desc limit ?";
    return this.#database.prepare<unknown[], PlayerStanding>(select).all(format, limit);
  }

  #standingOf(wallet: string, format: FormatName): PlayerStanding {
    const known = this.of(wallet).find((standing) => standing.format === format);
    return known ?? { ...NEWCOMER, wallet: wallet.toLowerCase(), format };
  }

  #save(standing: PlayerStanding): void {
    const save = `insert or replace into standings
      values (:wallet, :format, :name, :model, :games, :wins, :net, :ratedGames, :mu, :sigma, :score)`;
    this.#database.prepare(save).run(standing);
  }
}
