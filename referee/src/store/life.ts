// What the referee remembers of itself from one start to the next.
import type { Database } from "better-sqlite3";

interface Row {
  /** Counts the starts, this one included. */
  starts: number;
  /** When players could last play. Null in a new database. */
  aliveAt: number | null;
  /** 1 in a copy of a running referee's database, until its games have been compared with the oracle's. */
  isCopy: number;
  /** Names the relay and the address by which a letter to itself has last come back. */
  echoedThrough: string | null;
  /** The public address at which it has last reached its own site. */
  reachedAt: string | null;
}

export class Life {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  read(): Row {
    return this.#database.prepare<[], Row>("select * from life").get() as Row;
  }

  /** It writes even with no moment, and so throws where the disk is full. */
  beat(aliveAt: number | null): void {
    this.#database.prepare(`update life set beats = beats + 1, "aliveAt" = coalesce(?, "aliveAt")`).run(aliveAt);
  }

  noteCompared(): void {
    this.#database.exec(`update life set "isCopy" = 0`);
  }

  noteReached(url: string): void {
    this.#database.prepare(`update life set "reachedAt" = ?`).run(url);
  }

  noteEcho(route: string): void {
    this.#database.prepare(`update life set "echoedThrough" = ?`).run(route);
  }
}
