// What the host has staked in each game, and what has come back to it.
import type { Database } from "better-sqlite3";

export class HostStakes {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  has(gameId: bigint): boolean {
    return this.#database.prepare("select 1 from host_stakes where game = ?").get(String(gameId)) !== undefined;
  }

  /** All of a stake counts as lost until something comes back. */
  add(gameId: bigint, stake: bigint, at: number): void {
    this.#database.prepare("insert into host_stakes values (?, ?, ?, 0)").run(String(gameId), at, stake);
  }

  noteWon(gameId: bigint, prize: bigint): void {
    this.#database.prepare("update host_stakes set back = ? where game = ?").run(prize, String(gameId));
  }

  noteRefunded(gameId: bigint): void {
    this.#database.prepare("update host_stakes set back = stake where game = ?").run(String(gameId));
  }

  /** In the games that it has entered since then. A win makes up for no other game's loss. */
  lostSince(moment: number): bigint {
    const sum = "select coalesce(sum(stake - back), 0) from host_stakes where at > ? and back < stake";
    return this.#database.prepare(sum).safeIntegers().pluck().get(moment) as bigint;
  }
}
