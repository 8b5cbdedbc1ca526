// Which parts of the referee's own are down, and so whether players can play.
import type { Logger } from "pino";
import { FORMAT_NAMES, type FormatName, FORMATS } from "../game/formats.ts";
import { type Downtime, Tally } from "./tally.ts";

/** Each part, and how players are told that it is down. */
export const PARTS = {
  start: "the referee was not running",
  process: "the referee stood still",
  clock: "the referee's clock was wrong",
  disk: "the referee could not save",
  chain: "the referee could not reach the chain",
  site: "the referee's API could not be reached",
  relay: "the referee's mail did not go out",
  route: "the referee's mail did not get through",
  listener: "the referee's mail server took no connections",
  resolver: "the referee's DNS did not answer",
} as const;
export type Part = keyof typeof PARTS;

const MAIL_PARTS: Part[] = ["relay", "route", "listener", "resolver"];
const needs = (format: FormatName, part: Part): boolean => FORMATS[format].takesMail || !MAIL_PARTS.includes(part);

export class Health {
  readonly #now: () => number;
  readonly #log: Logger;
  readonly #down = new Set<Part>();
  readonly #sensors: (() => void)[] = [];
  readonly #tallies: Record<FormatName, Tally<Part>> = { standard: new Tally(), quick: new Tally() };

  constructor(now: () => number, log: Logger) {
    this.#now = now;
    this.#log = log;
  }

  /** A sensor costs next to nothing. It is read before each answer, so that no deadline can be quicker than it. */
  addSensor(sensor: () => void): void {
    this.#sensors.push(sensor);
  }

  downtime(format: FormatName): Downtime<Part> {
    for (const sensor of this.#sensors) sensor();
    return this.#tallies[format].at(this.#now());
  }

  partsDown(): Part[] {
    return [...this.#down];
  }

  /** `sinceMs` is for how long it had been down before anybody noticed. */
  fail(part: Part, sinceMs = 0): void {
    if (this.#down.has(part)) return;
    this.#down.add(part);
    for (const format of FORMAT_NAMES) if (needs(format, part)) this.#tallies[format].begin(part, this.#now(), sinceMs);
    this.#log.warn({ part }, `games are held: ${PARTS[part]}`);
  }

  mend(part: Part): void {
    if (!this.#down.delete(part)) return;
    const stillDown = this.partsDown();
    for (const format of FORMAT_NAMES)
      if (!stillDown.some((other) => needs(format, other))) this.#tallies[format].end(this.#now());
    this.#log.info({ part, stillDown }, "a part of the referee works again");
  }

  /** The clock has jumped ahead by so much, in which no time has passed. */
  discount(ms: number): void {
    for (const tally of Object.values(this.#tallies)) tally.add(-ms);
  }
}
