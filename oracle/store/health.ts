// Whether the database is failing now. Once it has failed, it is tried again with backoff until it takes a write.
import type { Fault } from "./engine.ts";

const FIRST_RETRY_MS = 100;
const SLOWEST_RETRY_MS = 2_000;

export class Health {
  /** The latest failure, until a retry succeeds. */
  failing: { fault: Fault; error: Error } | undefined;
  readonly #retry: () => Promise<void>;
  #timer: NodeJS.Timeout | undefined;
  #failures = 0;
  #stopped = false;

  /** `retry` must change the database, since a full disk still serves reads. Its failures come to `record` too. */
  constructor(retry: () => Promise<void>) {
    this.#retry = retry;
  }

  record(fault: Fault, error: Error): void {
    if (this.#stopped) return;
    if (!this.failing) this.#retryAfter(FIRST_RETRY_MS);
    this.failing = { fault, error };
    this.#failures++;
  }

  /** It is no longer down, though it may still refuse writes. */
  answered(): void {
    if (this.failing) this.failing.fault = "failing";
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #retryAfter(delayMs: number): void {
    const retry = async (): Promise<void> => {
      const before = this.#failures;
      await this.#retry().catch(() => {});
      if (this.#stopped) return;
      if (this.#failures === before) this.failing = undefined;
      else this.#retryAfter(Math.min(2 * delayMs, SLOWEST_RETRY_MS));
    };
    this.#timer = setTimeout(() => void retry(), delayMs).unref();
  }
}
