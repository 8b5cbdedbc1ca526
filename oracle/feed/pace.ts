// How fast the receiver may be called, from what it has answered. Times are in milliseconds.
import type { Answer } from "./post.ts";

export const MOST_IN_FLIGHT = 16;
export const LONGEST_PAUSE_MS = 3_600_000;

/** Standard Webhooks takes each of these for a request to slow down. */
const OVERLOADED = [429, 502, 504];
const GONE = 410;
/** Slack takes one message a second. */
const THROTTLED_GAP_MS = 1_000;

/** It spaces tries out and does not take places away, so that a try which hangs never holds the only place. */
export class Pace {
  /** The receiver has said that it wants no more. */
  isGone = false;
  /** No try may begin before this. */
  nextAt = 0;
  #gapMs = 0;

  /** How many tries may begin now. */
  room(inFlight: number, now: number): number {
    if (this.isGone || now < this.nextAt) return 0;
    return Math.min(MOST_IN_FLIGHT - inFlight, this.#gapMs > 0 ? 1 : Infinity);
  }

  began(now: number): void {
    this.nextAt = Math.max(this.nextAt, now + this.#gapMs);
  }

  heard({ status, delivered, retryAfterMs }: Answer, now: number): void {
    if (status === GONE) this.isGone = true;
    if (delivered) this.#gapMs = Math.floor(this.#gapMs / 2);
    if (!OVERLOADED.includes(status ?? 0)) return;
    this.#gapMs = THROTTLED_GAP_MS;
    const pause = Math.min(Math.max(retryAfterMs, THROTTLED_GAP_MS), LONGEST_PAUSE_MS);
    this.nextAt = Math.max(this.nextAt, now + pause);
  }
}
