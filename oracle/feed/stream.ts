// The event stream. One reader follows the end of the feed, and hands each page to every subscriber that is up to date.
// One that resumes from further back reads its own pages, as fast as it takes them, until it has caught up.
import type { Writable } from "node:stream";
import type { Logger } from "pino";
import { HEARTBEAT_MS } from "../protocol/events.ts";
import { Alarm } from "../protocol/alarm.ts";
import { explain } from "../rpc/errors.ts";
import {
  ENTRIES_IN_A_PAGE,
  type Members,
  readEntryAt,
  readFeedPage,
  readMembers,
  type Stretch,
} from "../store/feed-pages.ts";
import type { FeedEntry } from "../store/feed.ts";
import type { Db, Store } from "../store/store.ts";
import { BEGINNING, entryFrame, type Filter, heartbeatFrame, isWanted, openingFrame, type Place } from "./frames.ts";

/** A subscriber that leaves more than this unread, beyond what the system holds for it, is dropped. It can resume. */
export const MOST_BACKLOG_BYTES = 64 * 1024;

/** One that is catching up is dropped if it takes longer than this to read a page. */
const PAGE_MS = 30_000;

/** Nothing wakes this process when another replica adds to the feed. */
const POLL_MS = 100;

export interface StreamContext {
  store: Store;
  log: Logger;
  /** Called again and again while anyone listens. */
  onWatched: () => void;
}

export interface Start {
  place: Place;
  /** Set where the subscriber gave no event id, or one that this feed does not have. */
  opening?: "ready" | "reset";
}

interface Subscriber {
  filter: Filter;
  output: Writable;
  /** The id of the last entry that it was sent, or that was not for it. */
  seen: number;
}

interface Page {
  entries: FeedEntry[];
  members: Members;
}

/** Runs costly work once the server has room for it. */
export type Admit = <Value>(work: () => Promise<Value>) => Promise<Value>;

async function readPage(db: Db, stretch: Stretch): Promise<Page> {
  const entries = await readFeedPage(db, stretch);
  return { entries, members: await readMembers(db, entries) };
}

export class EventStream {
  readonly #context: StreamContext;
  readonly #live = new Set<Subscriber>();
  /** How far the live subscribers have been served. It means nothing while there are none. */
  #end = BEGINNING;
  #isFollowing = false;
  readonly #alarm = new Alarm();

  constructor(context: StreamContext) {
    this.#context = context;
  }

  /** The feed may have grown. */
  wake(): void {
    this.#alarm.ring();
  }

  /** Where a subscriber begins who has had everything up to `after`, or nothing yet. */
  findStart(after: Place | undefined): Promise<Start> {
    return this.#context.store.read(async (db) => {
      const held = after && ((await readEntryAt(db, after.id)) ?? BEGINNING);
      if (held && held.id === after.id && held.createdAt === after.createdAt) return { place: after };
      return { place: (await readEntryAt(db)) ?? BEGINNING, opening: after ? "reset" : "ready" };
    });
  }

  /** Writes events to `output` for as long as that is open. */
  async serve(output: Writable, filter: Filter, { place, opening }: Start, admit: Admit): Promise<void> {
    const subscriber = { filter, output, seen: place.id };
    output.write(opening ? openingFrame(opening, place) : heartbeatFrame(place));
    let end: Place;
    do {
      const latest = this.#isFollowing ? this.#end : await this.#readEnd();
      // Nothing is awaited between this and the joining, so no entry can fall between the two readers.
      end = this.#isFollowing ? this.#end : latest;
      if (subscriber.seen >= end.id) break;
      await this.#replayPage(subscriber, end.id, admit);
    } while (!output.destroyed);
    if (output.destroyed) return;
    this.#live.add(subscriber);
    output.once("close", () => this.#live.delete(subscriber));
    if (!this.#isFollowing) void this.#follow(end);
  }

  async #readEnd(): Promise<Place> {
    return (await this.#context.store.read(readEntryAt)) ?? BEGINNING;
  }

  async #replayPage(subscriber: Subscriber, through: number, admit: Admit): Promise<void> {
    const { filter, output, seen: after } = subscriber;
    const stretch = { after, through, gameId: filter.gameId };
    const { entries, members } = await admit(() => this.#context.store.read((db) => readPage(db, stretch)));
    const lastOfFull = entries[ENTRIES_IN_A_PAGE - 1];
    subscriber.seen = lastOfFull?.id ?? through;
    const frames = entries.filter((entry) => isWanted(filter, entry, members)).map(entryFrame);
    // A long stretch with nothing for this subscriber must not look like a dead connection.
    if (lastOfFull) frames.push(heartbeatFrame(lastOfFull));

    const dropping = setTimeout(() => output.destroy(), PAGE_MS);
    // The callback comes once the system has taken the text, or the connection is gone.
    if (frames.length > 0) await new Promise((resolve) => output.write(frames.join(""), resolve));
    clearTimeout(dropping);
  }

  async #follow(from: Place): Promise<void> {
    const { store, log, onWatched } = this.#context;
    [this.#end, this.#isFollowing] = [from, true];
    let beatAt = Date.now();
    let isFailing = false;
    while (this.#live.size > 0) {
      onWatched();
      try {
        const page = await store.read((db) => readPage(db, { after: this.#end.id }));
        this.#publish(page);
        if (page.entries.length === ENTRIES_IN_A_PAGE) this.wake();
        isFailing = false;
      } catch (error) {
        if (!isFailing && this.#live.size > 0) log.warn({ reason: explain(error) }, "the event stream is held up");
        isFailing = true;
      }
      if (Date.now() - beatAt >= HEARTBEAT_MS) {
        beatAt = Date.now();
        this.#beat();
      }
      // A long feed must not keep the thread from sockets and timers.
      await new Promise(setImmediate);
      await this.#alarm.sleep(POLL_MS);
    }
    this.#isFollowing = false;
  }

  #publish({ entries, members }: Page): void {
    const last = entries.at(-1);
    if (!last) return;
    const frames = entries.map(entryFrame);
    // Subscribers that want the same share one buffer.
    const shared = new Map<string, Buffer>();
    for (const subscriber of this.#live) {
      const { filter, seen } = subscriber;
      const isNews = (entry: FeedEntry): boolean => entry.id > seen && isWanted(filter, entry, members);
      const key = `${filter.gameId} ${filter.wallet} ${seen}`;
      const bytes = shared.get(key) ?? Buffer.from(frames.filter((_, i) => isNews(entries[i] as FeedEntry)).join(""));
      shared.set(key, bytes);
      subscriber.seen = Math.max(seen, last.id);
      if (bytes.length > 0) send(subscriber, bytes);
    }
    this.#end = last;
  }

  #beat(): void {
    const frame = heartbeatFrame(this.#end);
    // One that is ahead of the reader would be sent back.
    for (const subscriber of this.#live) if (subscriber.seen === this.#end.id) send(subscriber, frame);
  }
}

function send({ output }: Subscriber, bytes: Buffer | string): void {
  if (output.writableLength > MOST_BACKLOG_BYTES) output.destroy();
  else output.write(bytes);
}
