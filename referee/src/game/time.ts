// The game's times. All are Unix milliseconds.
export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
/** The time to answer a turn, or a PING. */
export const TURN_MS = 15 * MINUTE_MS;
/** How late the referee may be before a turn has to make up for it. */
export const SLACK_MS = MINUTE_MS;

const roundUp = (moment: number, step: number): number => Math.ceil(moment / step) * step;

export const nextSecond = (moment: number): number => roundUp(moment, 1_000);

/** `moment` itself, if that is on the hour. */
export const nextHour = (moment: number): number => roundUp(moment, HOUR_MS);

/** The first quarter of an hour that leaves a player the whole time to answer. */
export const deadlineFrom = (now: number): number => roundUp(now + TURN_MS - SLACK_MS, TURN_MS);

/** As in 2030-01-01T11:15:00Z. */
export const inUtc = (moment: number): string => new Date(moment).toISOString().replace(/\.\d+Z$/, "Z");

/** As in "15 minutes". It takes a whole number of minutes. */
export function inWords(ms: number): string {
  const [count, unit] = ms % HOUR_MS === 0 ? [ms / HOUR_MS, "hour"] : [ms / MINUTE_MS, "minute"];
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}
