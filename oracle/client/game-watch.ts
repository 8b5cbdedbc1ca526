// When to look at a game again: at once when the event stream has news of it, and on a timer where there is no stream.
import { Alarm } from "../protocol/alarm.ts";
import { type Clock, SYSTEM_CLOCK } from "../protocol/time.ts";
import type { EventQuery } from "./events.ts";

/** Even a stream is not trusted for longer than this without a look. */
const STREAMED_PAUSE_MS = 10_000;
const LONGEST_POLL_MS = 2_000;
/** A busy oracle may have no room for a stream, and a proxy may not pass one on. */
const RESUBSCRIBE_MS = 30_000;

type Subscribe = (query: EventQuery) => AsyncIterable<unknown>;

export class GameWatch {
  readonly #subscribe: Subscribe;
  readonly #gameId: bigint;
  readonly #clock: Clock;
  readonly #closed = new AbortController();
  readonly #alarm: Alarm;
  #startedAt: number | undefined;
  #isStreaming = false;

  constructor(subscribe: Subscribe, gameId: bigint, clock = SYSTEM_CLOCK) {
    this.#subscribe = subscribe;
    this.#gameId = gameId;
    this.#clock = clock;
    this.#alarm = new Alarm(clock, this.#closed.signal);
  }

  /** Ends the pause under way, or else the next one. */
  wake(): void {
    this.#alarm.ring();
  }

  /** Resolves when the game may have changed since the last pause ended, or after `mostMs`. */
  async pause(mostMs = Infinity): Promise<void> {
    if (this.#startedAt === undefined) void this.#listen();
    this.#startedAt ??= Date.now();
    const pollMs = Math.min(100 + (Date.now() - this.#startedAt) / 10, LONGEST_POLL_MS);
    const ms = Math.min(this.#isStreaming ? STREAMED_PAUSE_MS : pollMs, mostMs);
    await this.#alarm.sleep(ms);
  }

  close(): void {
    this.#closed.abort();
  }

  /** A stream's first event says that it is ready. That is news too, since the game may have changed just before. */
  async #listen(): Promise<void> {
    const { signal } = this.#closed;
    while (!signal.aborted) {
      try {
        const events = this.#subscribe({ gameId: this.#gameId, signal })[Symbol.asyncIterator]();
        while (!(await events.next()).done) {
          this.#isStreaming = true;
          this.wake();
        }
      } catch {
        // The next look at the game will say what is wrong, if anything is.
      }
      if (this.#isStreaming) this.wake();
      this.#isStreaming = false;
      await this.#clock.sleep(RESUBSCRIBE_MS, signal).catch(() => {});
    }
  }
}
