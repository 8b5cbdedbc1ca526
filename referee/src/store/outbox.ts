// The letters to send. One is posted in the transaction that changes its game, so neither is saved without the other.
import { createHash, randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Database } from "better-sqlite3";
import { isMailHandle } from "../game/handles.ts";
import type { Letter } from "../game/letter.ts";
import { DAY_MS, HOUR_MS, TURN_MS } from "../game/time.ts";

/** These keep players and strangers from using up the relay's quota, which would hold every game. */
export const MOST_ANSWERS = { toOneInAQuarter: 10, toStrangersInAnHour: 120, toStrangersInADay: 400 };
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

  /** A seat that a token plays gets no letters, since it asks for all that they would say. */
  post(all: Letter[], now: number): void {
    const letters = all.filter(({ to }) => isMailHandle(to));
    for (const letter of letters) {
      if (letter.once && !letter.topic && !this.#hasRoomForAnswer(letter, now)) continue;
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

  #hasRoomForAnswer({ to, isNotice }: Letter, now: number): boolean {
    const count = (where: string, ...values: unknown[]): number =>
      this.#database
        .prepare(`select count(*) from outbox where ${where}`)
        .pluck()
        .get(...values) as number;
    const [quarter, lately] = [now - (now % TURN_MS), `"postedAt" between ? and ?`];
    if (count(`recipient = ? and once is not null and ${lately}`, to, quarter, now) >= MOST_ANSWERS.toOneInAQuarter)
      return false;

    // Only someone who has paid is ever sent more than a notice.
    if (!isNotice || count(`recipient = ? and not "isNotice"`, to) > 0) return true;
    const noticesIn = (ms: number): number => count(`"isNotice" and ${lately}`, now - ms, now);
    return noticesIn(HOUR_MS) < MOST_ANSWERS.toStrangersInAnHour && noticesIn(DAY_MS) < MOST_ANSWERS.toStrangersInADay;
  }
}
