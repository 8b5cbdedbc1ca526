// Adds up the outages of one format's games. An outage lasts for as long as any part that they need is down.

/** The outages since the process started, with the time for which it was not running before. */
export interface Downtime<Part> {
  isDown: boolean;
  /** How many have ended. */
  outages: number;
  /** Their length in all, with that of the one under way. */
  ms: number;
  /** The part that began the latest. */
  cause: Part | undefined;
}

export const NO_DOWNTIME = { isDown: false, outages: 0, ms: 0, cause: undefined };

export class Tally<Part> {
  #total: Downtime<Part> = NO_DOWNTIME;
  #countedAt = 0;

  at(now: number): Downtime<Part> {
    this.add(Math.max(now - this.#countedAt, 0));
    this.#countedAt = now;
    return this.#total;
  }

  /** Makes the outage under way so much longer. */
  add(ms: number): void {
    if (this.#total.isDown) this.#total = { ...this.#total, ms: this.#total.ms + ms };
  }

  /** `sinceMs` is for how long the part had been down before anybody noticed. */
  begin(cause: Part, now: number, sinceMs: number): void {
    if (this.at(now).isDown) return;
    this.#total = { ...this.#total, isDown: true, cause };
    this.add(sinceMs);
  }

  end(now: number): void {
    if (this.at(now).isDown) this.#total = { ...this.#total, isDown: false, outages: this.#total.outages + 1 };
  }
}
