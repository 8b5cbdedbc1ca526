// The letters to send. One is posted in the transaction that changes its game, so neither is saved without the other.
import { createHash, randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Database } from "better-sqlite3";
import type { Letter } from "../game/letter.ts";

export interface Posted {
  id: string;
  letter: Letter;
  postedAt: number;
  attempts: number;
}

/** The column `at` is when to try a waiting letter next, and otherwise when it was sent or given up. */
export class Outbox extends EventEmitter<{ posted: [] }> {
  readonly #database: Database;

  constructor(database: Database) {
    super();
    this.#database = database;
  }

  post(letters: Letter[], now: number): void {
    for (const letter of letters) {
      const topic = letter.topic ?? null;
      const once = letter.once ? createHash("sha256").update(letter.once).digest("hex") : null;
      this.#database.prepare("delete from outbox where topic = ?").run(topic);
      this.#database
        .prepare(`insert or ignore into outbox (id, letter, topic, once, "postedAt", at) values (?, ?, ?, ?, ?, ?)`)
        .run(randomUUID(), JSON.stringify(letter), topic, once, now, now);
    }
    if (letters.length > 0) this.emit("posted");
  }

  /** Notices come last, since strangers can cause any number of them. */
  due(now: number, limit: number): Posted[] {
    const rows = this.#database
      .prepare<[number, number], Omit<Posted, "letter"> & { letter: string }>(
        `select id, letter, "postedAt", attempts from outbox where status = 'waiting' and at <= ?
          order by once is not null, at, rowid limit ?`,
      )
      .all(now, limit);
    return rows.map((row) => ({ ...row, letter: JSON.parse(row.letter) as Letter }));
  }

  /** Infinity where nothing waits. */
  nextDueAt(): number {
    const first = this.#database.prepare<[], number | null>("select min(at) from outbox where status = 'waiting'");
    return first.pluck().get() ?? Infinity;
  }

  postpone(id: string, at: number): void {
    this.#database.prepare("update outbox set attempts = attempts + 1, at = ? where id = ?").run(at, id);
  }

  /** The letter's text is not kept. */
  close(id: string, status: "sent" | "failed", now: number): void {
    this.#database.prepare("update outbox set status = ?, at = ?, letter = null where id = ?").run(status, now, id);
  }

  /** Whether the letter on this topic still waits, was refused, or went out only after `moment`. */
  wasHeldUp(topic: string, moment: number): boolean {
    const late = "select 1 from outbox where topic = ? and (status != 'sent' or at > ?)";
    return this.#database.prepare(late).get(topic, moment) !== undefined;
  }
}
