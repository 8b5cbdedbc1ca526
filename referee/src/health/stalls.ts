// Notices when the process has stood still, or the machine's clock has jumped ahead. Either takes time from players.
import { uptime } from "node:os";
import { SLACK_MS } from "../game/time.ts";
import type { Health } from "./health.ts";

const TICK_MS = 250;
/** A tick that is later than this is a stall. */
const LATE_MS = 500;

/** `uptimeMs` goes on while the machine sleeps, and ignores the setting of its clock. */
const readClocks = (): { wallMs: number; steadyMs: number; uptimeMs: number } => ({
  wallMs: Date.now(),
  steadyMs: performance.now(),
  uptimeMs: uptime() * 1000,
});

export class Stalls {
  /** All the time that has been lost so. */
  totalMs = 0;
  /** What has not been made up for. Each moment in which the process runs freely makes up for one. */
  #owedMs = 0;
  #last = readClocks();
  readonly #health: Health;

  constructor(health: Health, signal: AbortSignal) {
    this.#health = health;
    health.addSensor(() => this.#measure());
    const timer = setInterval(() => this.#measure(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  /** Whether mail that was sent in time may still be waiting to be read. */
  isBehind(): boolean {
    this.#measure();
    return this.#owedMs > 0;
  }

  #measure(): void {
    const [last, now] = [this.#last, readClocks()];
    this.#last = now;
    const passedMs = Math.max(now.wallMs - last.wallMs, now.steadyMs - last.steadyMs);
    if (passedMs <= TICK_MS + LATE_MS) return void (this.#owedMs = Math.max(this.#owedMs - passedMs, 0));

    this.totalMs += passedMs;
    this.#owedMs += passedMs;
    if (this.#owedMs <= SLACK_MS) return;

    // That is too much to wait out, so it is an outage. A clock's jump is one in which no time has really passed.
    const jumpedMs = Math.max(passedMs - (now.uptimeMs - last.uptimeMs), 0);
    const part = jumpedMs > passedMs / 2 ? "clock" : "process";
    this.#health.discount(jumpedMs);
    this.#health.fail(part, this.#owedMs - jumpedMs);
    this.#health.mend(part);
    this.#owedMs = 0;
  }
}
