// The games, and the mail that has been dealt with. Games that are not done are also held in memory.
import { EventEmitter, once } from "node:events";
import type { Database } from "better-sqlite3";
import type { Address } from "viem";
import type { Letter } from "../game/letter.ts";
import type { Game } from "../game/state.ts";
import type { Mail } from "../mail/mailbox.ts";
import { Archive } from "./archive.ts";
import { Controls } from "./controls.ts";
import { HostStakes } from "./host-stakes.ts";
import { Life } from "./life.ts";
import { Lines } from "./lines.ts";
import { Outbox } from "./outbox.ts";
import { Tokens } from "./tokens.ts";
import { Trace } from "./trace.ts";

const RECENT_GAMES = 20;

const encode = (game: Game): string =>
  JSON.stringify(game, (_, value: unknown) => (typeof value === "bigint" ? { bigint: String(value) } : value));

const decode = (text: string): Game =>
  JSON.parse(text, (_, value: { bigint?: string } | null) => (value?.bigint ? BigInt(value.bigint) : value)) as Game;

/** Changes a draft of a game, and gives the letters that tell of the change. */
type Change = (draft: Game) => Letter[] | Promise<Letter[]>;

export class Store {
  readonly outbox: Outbox;
  readonly life: Life;
  readonly tokens: Tokens;
  readonly controls: Controls;
  readonly hostStakes: HostStakes;
  readonly trace: Trace;
  readonly archive: Archive;
  /** Emits a game's id each time that a change of it is saved. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  /** Counts the starts on this database. */
  readonly start: number;

  readonly #database: Database;
  readonly #now: () => number;
  readonly #lines = new Lines<bigint>();
  readonly #live = new Map<bigint, Game>();
  #recent: Game[] | undefined;

  constructor(database: Database, now: () => number) {
    this.#database = database;
    this.#now = now;
    this.trace = new Trace(database, now);
    this.outbox = new Outbox(database, this.trace);
    this.controls = new Controls(database);
    this.hostStakes = new HostStakes(database);
    this.life = new Life(database);
    this.tokens = new Tokens(database);
    this.archive = new Archive(database);
    this.#archiveQueued();
    this.start = this.life.read().starts;
    for (const game of this.#select(`where "isDone" = 0 order by rowid`)) this.#live.set(game.id, game);
  }

  /** Oldest first. Like every game that the store gives, they must not be changed. */
  live(): Game[] {
    return [...this.#live.values()];
  }

  /** The newest games that are done, newest first. */
  recent(): Game[] {
    this.#recent ??= this.#select(`where "isDone" = 1 order by rowid desc limit ?`, RECENT_GAMES);
    return this.#recent;
  }

  game(id: bigint): Game | undefined {
    return this.#live.get(id) ?? this.#select("where id = ?", String(id))[0];
  }

  newest(): Game | undefined {
    return this.#select("order by rowid desc limit 1")[0];
  }

  add(game: Game): void {
    const insert = this.#database.prepare("insert into games values (?, ?, ?)");
    insert.run(String(game.id), encode(game), Number(game.isDone));
    this.#hold(game);
  }

  /** For a game that the oracle would not open, or a practice game. */
  remove(id: bigint): void {
    this.#database.prepare("delete from tokens where game = ?").run(String(id));
    this.#database.prepare("delete from games where id = ?").run(String(id));
    this.#live.delete(id);
  }

  /** One game's changes are made one at a time. The draft, the letters and the mail that caused them are saved as one. */
  update(id: bigint, change: Change, cause?: Mail): Promise<void> {
    return this.#lines.run(id, async () => {
      const draft = structuredClone(this.game(id) as Game);
      const letters = await change(draft);
      this.#database.transaction(() => {
        const write = this.#database.prepare(`update games set state = ?, "isDone" = ? where id = ?`);
        write.run(encode(draft), Number(draft.isDone), String(id));
        if (draft.isDone) this.archive.add(draft);
        this.answer(cause, letters);
      })();
      this.#hold(draft);
      this.changes.emit(String(id));
    });
  }

  /** Resolves once a game is no longer as it is now, other than by a move, or once the signal aborts. */
  async stepOf(id: bigint, signal: AbortSignal): Promise<void> {
    const markOf = (game?: Game): string => [game?.phase, game?.lastEvent, game?.turnNumber].join();
    const mark = markOf(this.game(id));
    while (!signal.aborted && markOf(this.game(id)) === mark)
      await once(this.changes, String(id), { signal }).catch(() => {});
  }

  /** Posts the letters, and notes that the mail has been dealt with. */
  answer(mail: Mail | undefined, letters: Letter[]): void {
    this.#database.transaction(() => {
      const note = this.#database.prepare("insert or ignore into received values (?, ?, ?)");
      if (mail) note.run(mail.from, mail.fingerprint, mail.at);
      this.outbox.post(letters, this.#now());
    })();
  }

  hasSeen({ from, fingerprint }: Mail): boolean {
    const select = this.#database.prepare("select 1 from received where address = ? and fingerprint = ?");
    return select.get(from, fingerprint) !== undefined;
  }

  mailsBetween(address: string, from: number, until: number): number {
    const count = "select count(*) from received where address = ? and at >= ? and at < ?";
    return this.#database.prepare(count).pluck().get(address, from, until) as number;
  }

  /** The address has proved that the wallet is its own. */
  keepProof(address: string, wallet: Address, at: number): void {
    this.#database.prepare("insert or replace into proofs values (?, ?, ?)").run(address, wallet, at);
  }

  /** Whether the address has proved that wallet before. Each use keeps the proof for longer. */
  renewProof(address: string, wallet: Address, at: number): boolean {
    const renew = this.#database.prepare("update proofs set at = ? where address = ? and wallet = ?");
    return renew.run(at, address, wallet).changes === 1;
  }

  /** Forgets addresses and letters. A game's letter that still waits is kept. */
  prune({ mailBefore, proofsBefore }: { mailBefore: number; proofsBefore: number }): void {
    this.#database.prepare("delete from received where at < ?").run(mailBefore);
    this.#database.prepare(`delete from outbox where at < ? and (status != 'waiting' or "isNotice")`).run(mailBefore);
    this.trace.prune(mailBefore);
    this.#database.prepare("delete from tokens where at < ?").run(proofsBefore);
    this.#database.prepare("delete from proofs where at < ?").run(proofsBefore);
  }

  /** The games that were done before there was an archive. */
  #archiveQueued(): void {
    const queued = this.#database.prepare<[], string>("select id from unarchived order by rowid").pluck().all();
    if (queued.length === 0) return;
    this.#database.transaction(() => {
      for (const id of queued) this.archive.add(this.game(BigInt(id)) as Game);
      this.#database.exec("delete from unarchived");
    })();
  }

  #hold(game: Game): void {
    if (!game.isDone) return void this.#live.set(game.id, game);
    this.#live.delete(game.id);
    this.#recent = undefined;
  }

  #select(clauses: string, ...values: (string | number)[]): Game[] {
    const select = this.#database.prepare<unknown[], string>(`select state from games ${clauses}`).pluck();
    return select.all(...values).map(decode);
  }
}
