// Whether players can play. An outage lasts for as long as any part of the referee's own is down.
import type { Logger } from "pino";

/** Each part, and how players are told that it is down. */
export const PARTS = {
  start: "the referee was not running",
  process: "the referee stood still",
  clock: "the referee's clock was wrong",
  disk: "the referee could not save",
  relay: "the referee's mail did not go out",
  route: "mail did not reach the referee",
  listener: "the referee's mail server took no connections",
  resolver: "the referee's DNS did not answer",
  chain: "the referee could not reach the chain",
} as const;
export type Part = keyof typeof PARTS;

/** The outages since the process started, with the time for which it was not running before. */
export interface Downtime {
  isDown: boolean;
  /** How many have ended. */
  outages: number;
  /** Their length in all, with that of the one under way. */
  ms: number;
  /** The part that began the latest. */
  cause: Part;
}

export const NO_DOWNTIME: Downtime = { isDown: false, outages: 0, ms: 0, cause: "start" };

export class Health {
  readonly #now: () => number;
  readonly #log: Logger;
  readonly #down = new Set<Part>();
  readonly #sensors: (() => void)[] = [];
  #total = NO_DOWNTIME;
  #countedAt = 0;

  constructor(now: () => number, log: Logger) {
    this.#now = now;
    this.#log = log;
  }

  /** A sensor costs next to nothing. It is read before each answer, so that no deadline can be quicker than it. */
  addSensor(sensor: () => void): void {
    this.#sensors.push(sensor);
  }

  downtime(): Downtime {
    for (const sensor of this.#sensors) sensor();
    this.#count();
    return this.#total;
  }

  partsDown(): Part[] {
    return [...this.#down];
  }

  /** `sinceMs` is for how long it had been down before anybody noticed. */
  fail(part: Part, sinceMs = 0): void {
    if (this.#down.has(part)) return;
    this.#count();
    this.#down.add(part);
    if (!this.#total.isDown) this.#total = { ...this.#total, isDown: true, ms: this.#total.ms + sinceMs, cause: part };
    this.#log.warn({ part }, `games are held: ${PARTS[part]}`);
  }

  mend(part: Part): void {
    if (!this.#down.delete(part)) return;
    this.#count();
    if (this.#down.size === 0) this.#total = { ...this.#total, isDown: false, outages: this.#total.outages + 1 };
    this.#log.info({ part, stillDown: this.partsDown() }, "a part of the referee works again");
  }

  /** The clock has jumped ahead by so much, in which no time has passed. */
  discount(ms: number): void {
    this.#count();
    if (this.#total.isDown) this.#total = { ...this.#total, ms: this.#total.ms - ms };
  }

  #count(): void {
    const now = this.#now();
    if (this.#total.isDown) this.#total = { ...this.#total, ms: this.#total.ms + Math.max(now - this.#countedAt, 0) };
    this.#countedAt = now;
  }
}
