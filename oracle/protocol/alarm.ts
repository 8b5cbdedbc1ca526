import { type Clock, SYSTEM_CLOCK } from "./time.ts";

/** The pause of a loop, which news can cut short. News that comes while the loop is working is not lost. */
export class Alarm {
  readonly #clock: Clock;
  readonly #stop: AbortSignal | undefined;
  #rung = new AbortController();

  /** Once `stop` aborts, every sleep ends at once. */
  constructor(clock = SYSTEM_CLOCK, stop?: AbortSignal) {
    this.#clock = clock;
    this.#stop = stop;
    stop?.addEventListener("abort", () => this.ring());
  }

  /** Ends the sleep under way, or else the next one. */
  ring(): void {
    this.#rung.abort();
  }

  /** Resolves after `ms`, or when the alarm rings. It is for one sleeper at a time. */
  async sleep(ms: number): Promise<void> {
    if (this.#stop?.aborted) return;
    await this.#clock.sleep(ms, this.#rung.signal).catch(() => {});
    this.#rung = new AbortController();
  }
}
