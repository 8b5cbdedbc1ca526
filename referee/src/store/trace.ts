// The trace: what each player has sent and been sent, and what was decided. It answers "my ballot was not counted".
import type { Database } from "better-sqlite3";
import { DAY_MS, TURN_MS } from "../game/time.ts";

export const MOST_TRACED = { characters: 8_000, ofOneKindInAQuarter: 100, unsaved: 5_000 };

export interface Entry {
  /** Each kind has its own limit, so that a flood of one cannot hide another. */
  kind: "seat" | "mail in" | "mail refused" | "mail out" | "request" | "request refused" | "turn out";
  handle: string;
  /** Where that is known. */
  gameId?: bigint | undefined;
  /** What was decided, and why. */
  outcome: string;
  text?: string | undefined;
}

/** A player, at the moment of getting a place. */
interface Place {
  gameId: bigint;
  handle: string;
  name: string;
  wallet: string;
}

export type Traced = Pick<Entry, "kind" | "outcome"> & { at: number; text: string | null };

/** Entries are saved together, about once a second. So none costs a move a write, and a full disk can be traced too. */
export class Trace {
  readonly #database: Database;
  readonly #now: () => number;
  #unsaved: (Entry & { at: number })[] = [];

  constructor(database: Database, now: () => number) {
    this.#database = database;
    this.#now = now;
  }

  notePlace({ gameId, handle, name, wallet }: Place): void {
    const insert = this.#database.prepare("insert or replace into places values (?, ?, ?, ?, ?)");
    insert.run(String(gameId), handle, name, wallet, this.#now());
  }

  note(entry: Entry): void {
    const text = entry.text?.slice(0, MOST_TRACED.characters);
    if (this.#unsaved.length < MOST_TRACED.unsaved) this.#unsaved.push({ ...entry, text, at: this.#now() });
  }

  save(): void {
    if (this.#unsaved.length === 0) return;
    const isPlayer = this.#database.prepare("select 1 from places where handle = ?");
    const count = "select count(*) from trace where handle = ? and at >= ? and kind = ? and game is ?";
    const sameKind = this.#database.prepare<unknown[], number>(count).pluck();
    const insert = this.#database.prepare("insert into trace values (?, ?, ?, ?, ?, ?)");

    this.#database.transaction(() => {
      for (const { kind, handle, gameId, outcome, text, at } of this.#unsaved) {
        const game = gameId === undefined ? null : String(gameId);
        const isStranger = !isPlayer.get(handle);
        // A stranger who answers a game's turn may be a player who writes from the wrong address.
        if (isStranger && game === null) continue;
        if ((sameKind.get(handle, at - (at % TURN_MS), kind, game) ?? 0) >= MOST_TRACED.ofOneKindInAQuarter) continue;
        insert.run(at, handle, game, kind, outcome, isStranger ? null : text);
      }
    })();
    this.#unsaved = [];
  }

  /** Those who have had a place in the game, by their name, their wallet or their handle. */
  placesOf(gameId: bigint, player: string): Omit<Place, "gameId">[] {
    const select = `select handle, name, wallet from places
      where game = ? and ? collate nocase in (name, wallet, handle) order by at`;
    return this.#database.prepare<unknown[], Place>(select).all(String(gameId), player);
  }

  /** Oldest first. Entries that name no game are given too, from a day before the game's own to a day after. */
  entriesOf(gameId: bigint, handles: string[]): Traced[] {
    this.save();
    const select = `with theirs as (select rowid, * from trace where handle in (select value from json_each(:handles))),
        span as (select min(at) - ${DAY_MS} as since, max(at) + ${DAY_MS} as until from theirs where game = :game)
      select at, kind, outcome, text from theirs, span
      where game = :game or (game is null and at between since and until) order by rowid`;
    const values = { game: String(gameId), handles: JSON.stringify(handles) };
    return this.#database.prepare<[object], Traced>(select).all(values);
  }

  prune(before: number): void {
    this.#database.prepare("delete from trace where at < ?").run(before);
    this.#database.prepare("delete from places where at < ?").run(before);
  }
}
