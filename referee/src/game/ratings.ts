// Players' ratings, by openskill's Plackett-Luce model.
import { ordinal, rate, type Rating, rating } from "openskill";
import type { Placing } from "./placings.ts";

export type { Rating };

/** `mu` is the estimate of a player's skill, and `sigma` is that estimate's standard deviation. */
export const FIRST_RATING: Rating = rating();

/** It is added to the uncertainty at each game, so that a rating can still move after many. */
const TAU = FIRST_RATING.sigma / 100;

/** The skill that a player almost surely has: `mu` less three times `sigma`. A leaderboard is in its order. */
export const scoreOf = (skill: Rating): number => ordinal(skill);

/** `players` leaves out the house's seats, HOST too. So a win against the house alone is worth nothing. */
export const isRated = (players: Placing[]): boolean =>
  players.length > 1 && players.every(({ place }) => place !== null);

/** Each player's rating after the game, in the order given. */
export function ratingsAfter(players: { skill: Rating; place: number }[]): Rating[] {
  const teams = players.map(({ skill }) => [skill]);
  return rate(teams, { rank: players.map(({ place }) => place), tau: TAU }).flat();
}
