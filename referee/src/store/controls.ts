// What the operator has changed at the desk. It outlives a restart.
import type { Database } from "better-sqlite3";
import type { FormatName } from "../game/formats.ts";

/** An amount that has a setting too. */
export type AmountName = `buy-in ${FormatName}` | "host limit";

export class Controls {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  isPaused(): boolean {
    return this.#database.prepare(`select "isPaused" from life`).pluck().get() === 1;
  }

  setPaused(isPaused: boolean): void {
    this.#database.prepare(`update life set "isPaused" = ?`).run(Number(isPaused));
  }

  /** The desk's amount, or else the setting. */
  amount(name: AmountName, setting: bigint): bigint {
    const select = this.#database.prepare<unknown[], string>("select amount from amounts where name = ?");
    return BigInt(select.pluck().get(name) ?? setting);
  }

  /** At a start. A setting that has changed ends the desk's amount for good, so the later change wins. */
  noteSetting(name: AmountName, setting: bigint): void {
    this.#database.prepare("delete from amounts where name = ? and setting != ?").run(name, String(setting));
  }

  setAmount(name: AmountName, setting: bigint, amount: bigint): void {
    this.#database
      .prepare("insert or replace into amounts values (?, ?, ?)")
      .run(name, String(setting), String(amount));
  }

  /** Wallets in lower case, and inboxes. */
  bans(): string[] {
    return this.#database.prepare<[], string>("select who from bans order by rowid").pluck().all();
  }

  isBanned(who: string): boolean {
    return this.#database.prepare("select 1 from bans where who = ?").get(who) !== undefined;
  }

  ban(who: string): void {
    this.#database.prepare("insert or ignore into bans values (?)").run(who);
  }

  /** Returns whether there was such a ban. */
  unban(who: string): boolean {
    return this.#database.prepare("delete from bans where who = ?").run(who).changes === 1;
  }
}
