// The letters to send. One is posted in the transaction that changes its game, so neither is saved without the other.
import { createHash, randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Database } from "better-sqlite3";
import { isMailHandle } from "../game/handles.ts";
import { gameIdIn, type Letter } from "../game/letter.ts";
import { DAY_MS, HOUR_MS, TURN_MS } from "../game/time.ts";
import type { Trace } from "./trace.ts";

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
  readonly #trace: Trace;

  constructor(database: Database, trace: Trace) {
    super();
    this.#trace = trace;
    this.#database = database;
  }

  /** A seat that a token plays gets no letters, since it asks for all that they would say. */
  post(all: Letter[], now: number): void {
    const letters = all.filter(({ to }) => isMailHandle(to));
    for (const letter of letters) {
      if (letter.once && !letter.topic && !this.#hasRoomForAnswer(letter, now)) {
        this.#note(letter, "Not sent, since it is past the limit on answers.");
        continue;
      }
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

  /** `oldestAt` is when the first of them was posted. */
  queue(): { letters: number; oldestAt: number | null } {
    const select = `select count(*) as letters, min("postedAt") as "oldestAt" from outbox where status = 'waiting'`;
    return this.#database.prepare(select).get() as ReturnType<Outbox["queue"]>;
  }

  subjectsWaitingFor(recipient: string): string[] {
    const select = "select letter ->> 'subject' from outbox where recipient = ? and status = 'waiting' order by rowid";
    return this.#database.prepare<[string], string>(select).pluck().all(recipient);
  }

  /** How many have been given up, or have bounced. */
  undeliveredSince(moment: number): number {
    const count = "select count(*) from outbox where status = 'failed' and at >= ?";
    return this.#database.prepare(count).pluck().get(moment) as number;
  }

  /** Only a letter's recipient knows its id, so no stranger can bring this about. */
  noteBounce(id: string, status: string, now: number): void {
    const fail = "update outbox set status = 'failed', at = ? where id = ? and status = 'sent' returning recipient";
    const handle = this.#database.prepare<unknown[], string>(fail).pluck().get(now, id);
    if (handle)
      this.#trace.note({ kind: "mail out", handle, outcome: `Letter ${id} has bounced, with status ${status}.` });
  }

  /** For a letter that has failed through its recipient's fault. */
  postpone({ id, letter }: Posted, at: number): void {
    this.#database.transaction(() => {
      this.#database.prepare("update outbox set attempts = attempts + 1 where id = ?").run(id);
      this.#makeDue(letter.to, at);
    })();
    this.#note({ ...letter, text: "" }, `The recipient's server has put off letter ${id}.`);
  }

  close({ id, letter }: Posted, status: "sent" | "failed", now: number): void {
    this.#database.transaction(() => {
      this.#makeDue(letter.to, now);
      this.#database.prepare("update outbox set status = ?, letter = null where id = ?").run(status, id);
    })();
    this.#note(
      letter,
      status === "sent" ? `The relay has letter ${id}.` : `Letter ${id} was refused, and is given up.`,
    );
  }

  #note({ to, tag, subject, text }: Letter, outcome: string): void {
    const gameId = tag === undefined ? undefined : gameIdIn(tag);
    this.#trace.note({ kind: "mail out", handle: to, gameId, outcome, text: `${subject}\n\n${text}` });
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
