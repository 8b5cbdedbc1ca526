// What the site lists of the games that are done. Each read goes by an index, so its cost does not grow with them.
import type { Database } from "better-sqlite3";
import type { FormatName } from "../game/formats.ts";
import { type Placing, placingsOf } from "../game/placings.ts";
import { isRated } from "../game/ratings.ts";
import type { Game } from "../game/state.ts";
import { Standings } from "./standings.ts";

export interface ArchivedGame {
  /** Counts the games in the order in which they were done. */
  number: number;
  gameId: string;
  format: FormatName;
  /** When its first ballot was filed, if that is known. */
  playedAt: number | null;
  /** In base units. */
  pot: string;
  /** How many paying players it had. */
  players: number;
  /** As in "ASH and ELM". Null for a game that was cancelled. */
  winners: string | null;
}

/** One player's part in a game. */
export interface PlayedGame extends ArchivedGame, Pick<Placing, "name" | "model" | "place"> {
  /** In base units. */
  net: string;
  /** What the game did to the player's score. Null where it was not rated. */
  scoreChange: number | null;
}

export interface Slice {
  /** Only games with a lower number. */
  before: number;
  limit: number;
}

export const playedAtOf = ({ ballots }: Game): number | null => ballots[0]?.at || null;

export class Archive {
  readonly standings: Standings;
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
    this.standings = new Standings(database);
  }

  /** For a game that is done, inside the transaction that saves it. A table that was never locked is left out. */
  add(game: Game): void {
    if (game.seats.length === 0 || game.terms.isPractice) return;
    const { format } = game.terms;
    const placings = placingsOf(game);
    const players = placings.filter(({ kind }) => kind === "player");
    const winners = placings.filter(({ hasWon }) => hasWon).map(({ name }) => name);
    const isPaid = game.phase === "paid";

    const number = this.#database
      .prepare<unknown[], number>(
        `insert or ignore into archive ("gameId", format, "playedAt", pot, players, winners)
          values (?, ?, ?, ?, ?, ?) returning number`,
      )
      .pluck()
      .get(String(game.id), format, playedAtOf(game), String(game.pot), players.length, winners.join(" and ") || null);
    // It is in the archive already.
    if (number === undefined) return;

    if (isPaid) for (const player of players) this.standings.count(format, player);
    const scoreChanges = isRated(players) ? this.standings.rate(format, players) : [];
    const insert = this.#database.prepare("insert into placings values (?, ?, ?, ?, ?, ?, ?)");
    for (const [i, { wallet, name, model, place, net }] of players.entries())
      insert.run(wallet.toLowerCase(), number, name, model, place, String(net), scoreChanges[i] ?? null);
  }

  /** Newest first. */
  games({ before, limit }: Slice): ArchivedGame[] {
    const select = "select * from archive where number < ? order by number desc limit ?";
    return this.#database.prepare<unknown[], ArchivedGame>(select).all(before, limit);
  }

  /** Newest first. */
  gamesOf(wallet: string, { before, limit }: Slice): PlayedGame[] {
    const select = `select * from placings join archive using (number)
      where wallet = ? and number < ? order by number desc limit ?`;
    return this.#database.prepare<unknown[], PlayedGame>(select).all(wallet.toLowerCase(), before, limit);
  }
}
