// The two timetables of one game. The rules and the recount are the same in both.
import { deadlineFrom, HOUR_MS, MINUTE_MS, nextHour, TURN_MS } from "./time.ts";

export const FORMAT_NAMES = ["standard", "quick"] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

/** In a game's announcement. */
export const TITLES: Record<FormatName, string> = { standard: "The Island", quick: "The Island: a quick game" };

export interface Format {
  turnMs: number;
  /** The time that a player who has paid has to show that they are there. */
  answerMs: number;
  joinWindowMs: number;
  /** A game that outages have held for longer than this, in all, is called off. */
  mostHeldMs: number;
  /** The longest that a player's software waits before it tries again what an outage has put off. */
  longestRetryMs: number;
  /** The least that a restart leaves of an open turn. */
  afterRestartMs: number;
  /** Whether a turn closes as soon as everyone has moved. */
  closesEarly: boolean;
  takesMail: boolean;
  hasHost: boolean;
  /** When a round begins, where the last one or the joining has ended at that moment. */
  roundAfter: (moment: number) => number;
  /** The deadline of a turn that opens at that moment. */
  deadlineFrom: (moment: number) => number;
}

export const FORMATS: Record<FormatName, Format> = {
  standard: {
    turnMs: TURN_MS,
    answerMs: TURN_MS,
    joinWindowMs: HOUR_MS,
    mostHeldMs: 12 * HOUR_MS,
    // Postfix waits 67 minutes at most.
    longestRetryMs: 70 * MINUTE_MS,
    afterRestartMs: 10 * MINUTE_MS,
    closesEarly: false,
    takesMail: true,
    hasHost: true,
    roundAfter: nextHour,
    deadlineFrom,
  },
  quick: {
    turnMs: MINUTE_MS,
    answerMs: 5 * MINUTE_MS,
    joinWindowMs: MINUTE_MS,
    mostHeldMs: 30 * MINUTE_MS,
    longestRetryMs: MINUTE_MS,
    afterRestartMs: MINUTE_MS / 2,
    closesEarly: true,
    takesMail: false,
    // Four wallets of one person could win its stake every few minutes.
    hasHost: false,
    roundAfter: (moment) => moment,
    deadlineFrom: (moment) => moment + MINUTE_MS,
  },
};

export const formatOf = ({ terms }: { terms: { format: FormatName } }): Format => FORMATS[terms.format];
