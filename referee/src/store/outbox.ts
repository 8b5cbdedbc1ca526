// The letters to send. One is posted in the transaction that changes its game, so neither is saved without the other.
import { createHash, randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Database } from "better-sqlite3";
import type { Letter } from "../game/letter.ts";
import { HOUR_MS } from "../game/time.ts";

/** In an hour, to those who have never paid. Otherwise strangers could use up the relay's quota. */
export const MOST_NOTICES = 120;
export const LONGEST_PAUSE_MS = HOUR_MS;

export interface Posted {
  id: string;
  letter: Letter;
  postedAt: number;
  /** How often it has failed while the relay took other mail. */
  attempts: number;
}

/**
 * One recipient's letters go in order, so they wait together. The column `at` is since when a waiting letter has been
 * due, and otherwise when it was sent or given up.
 */
export class Outbox extends EventEmitter<{ posted: [] }> {
  readonly #database: Database;

  constructor(database: Database) {
    super();
    this.#database = database;
  }

  post(letters: Letter[], now: number): void {
    for (const letter of letters) {
      if (letter.isNotice && !this.#hasRoomForNotice(letter.to, now)) continue;
      const topic = letter.topic ?? null;
      const once = letter.once ? createHash("sha256").update(letter.once).digest("hex") : null;
      this.#database.prepare("delete from outbox where topic = ? and status = 'waiting'").run(topic);
      this.#database
        .prepare(
          `insert or ignore into outbox (id, letter, recipient, "isNotice", topic, once, "postedAt", at)
            values (?, ?, ?, ?, ?, ?, ?, ?)`,
        )
        .run(randomUUID(), JSON.stringify(letter), letter.to, letter.isNotice ? 1 : 0, topic, once, now, now);
    }
    if (letters.length > 0) this.emit("posted");
  }

  /** Those who have a letter due. Whoever gets only notices comes last. */
  recipientsDue(now: number, limit: number): string[] {
    // A time further off than any pause is that of a clock which has been set back since.
    const select = `select recipient from outbox indexed by outbox_by_time where status = 'waiting' group by recipient
      having min(at) <= :now or min(at) > :now + ${LONGEST_PAUSE_MS}
      order by min("isNotice"), min(at) limit :limit`;
    return this.#database.prepare<[object], string>(select).pluck().all({ now, limit });
  }

  firstFor(recipient: string): Posted {
    const select = `select id, letter, "postedAt", attempts from outbox
      where recipient = ? and status = 'waiting' order by rowid limit 1`;
    const row = this.#database.prepare(select).get(recipient) as Omit<Posted, "letter"> & { letter: string };
    return { ...row, letter: JSON.parse(row.letter) as Letter };
  }

  /** Infinity where nothing waits. */
  nextDueAt(): number {
    const first = this.#database.prepare<[], number | null>("select min(at) from outbox where status = 'waiting'");
    return first.pluck().get() ?? Infinity;
  }

  /** Whether a letter of a game's has been due since that moment. One that its recipient has put off is not due. */
  hasWaitedSince(moment: number): boolean {
    const select = `select 1 from outbox where status = 'waiting' and at <= ? and not "isNotice"`;
    return this.#database.prepare(select).get(moment) !== undefined;
  }

  /** For a letter that has failed through its recipient's fault. */
  postpone({ id, letter }: Posted, at: number): void {
    this.#database.transaction(() => {
      this.#database.prepare("update outbox set attempts = attempts + 1 where id = ?").run(id);
      this.#makeDue(letter.to, at);
    })();
  }

  /** The letter's text is not kept. */
  close({ id, letter }: Posted, status: "sent" | "failed", now: number): void {
    this.#database.transaction(() => {
      this.#makeDue(letter.to, now);
      this.#database.prepare("update outbox set status = ?, letter = null where id = ?").run(status, id);
    })();
  }

  #makeDue(recipient: string, at: number): void {
    this.#database.prepare("update outbox set at = ? where recipient = ? and status = 'waiting'").run(at, recipient);
  }

  /** Only someone who has paid is ever sent more than a notice. */
  #hasRoomForNotice(recipient: string, now: number): boolean {
    const select = `select exists (select 1 from outbox where recipient = :recipient and not "isNotice")
      or (select count(*) from outbox where "isNotice" and "postedAt" between :now - ${HOUR_MS} and :now) < ${MOST_NOTICES}`;
    return this.#database.prepare(select).pluck().get({ recipient, now }) === 1;
  }
}
