// What a referee decides about a table before it opens. Times are in milliseconds.
import type { Player, Relayed } from "../client/player/player.ts";
import { type Announcement, completeAnnouncement } from "../protocol/announcement.ts";
import { LIMITS } from "../protocol/messages.ts";
import { nameKey } from "../protocol/seats.ts";

/** The house's own wallet. It pays the buy-in, and is seated as `host`. */
export interface Host extends Relayed {
  name: string;
  player: Pick<Player, "wallet" | "deposit">;
}

/** A bare name is a bot, which stakes nothing and cannot be paid. */
export type HouseSeat = string | Host;

/** The kit itself counts the seats. */
export type Said = Partial<Omit<Announcement, "gameId" | "revision" | "seatsTaken" | "seatsFree">>;

export interface TermOptions {
  gameId: bigint;
  buyIn: bigint;
  /** `island-v0`, or a label of your own. */
  rules: string;
  /** The table is locked as soon as this many players are seated. */
  seats: number;
  /** At the deadline, a table with fewer seats filled is cancelled. By default, all must be. */
  minSeats?: number;
  /** Who fills the seats that no player takes, once the table is topped up. Hosts go before bots. */
  house?: readonly HouseSeat[];
  /** How long players may join. A day by default. */
  openMs?: number;
  /** Once the first player is seated, the deadline is at most this far off. */
  joinWindowMs?: number;
  /** Tops the table up this long before the deadline. Without it, only `topUp` does. */
  topUpMs?: number;
  /** With this, a player who has paid must also answer within so long. You hear `verified`, and call `answered`. */
  answerMs?: number;
  /** How long a claim keeps its place for a deposit that is still on its way. A minute by default. */
  depositMs?: number;
  /** With `optional`, a claim needs no Join proof. Until the lock, one with a proof takes the place of one without. */
  joinProof?: "required" | "optional";
  /** What to tell the public. The kit keeps its seats and its deadline up to date. */
  announcement?: Said & Pick<Announcement, "title">;
}

export type Terms = TermOptions & Required<Pick<TermOptions, "minSeats" | "house" | "openMs" | "depositMs">>;

export const hostsOf = ({ house }: Terms): Host[] => house.filter((seat) => typeof seat !== "string");
export const botsOf = ({ house }: Terms): string[] => house.filter((seat) => typeof seat === "string");
export const houseNamesOf = (terms: Terms): string[] => [...hostsOf(terms).map(({ name }) => name), ...botsOf(terms)];

const isName = (name: string): boolean => name !== "" && [...name].length <= LIMITS.name && name.isWellFormed();
const isDistinct = (values: string[]): boolean => new Set(values).size === values.length;

/** Fills in the defaults. It throws now for what would otherwise fail once players had paid. */
export function termsOf(options: TermOptions): Terms {
  const { seats, minSeats = seats, house = [], openMs = 86_400_000, depositMs = 60_000 } = options;
  const terms = { ...options, minSeats, house, openMs, depositMs };
  const isUpTo = (count: number, most: number): boolean => Number.isInteger(count) && count >= 1 && count <= most;
  const names = houseNamesOf(terms);
  const times = ["openMs", "joinWindowMs", "topUpMs", "answerMs", "depositMs"] as const;
  const isTime = (ms = 0): boolean => Number.isFinite(ms) && ms >= 0 && ms <= 30 * 86_400_000;

  const rules: [boolean, string][] = [
    [typeof terms.gameId === "bigint" && typeof terms.buyIn === "bigint", "gameId and buyIn must be bigints"],
    [isUpTo(seats, LIMITS.stakedSeats), `seats must be a whole number from 1 to ${LIMITS.stakedSeats}`],
    [isUpTo(minSeats, seats), "minSeats must be a whole number from 1 to seats"],
    [typeof terms.rules === "string" && isName(terms.rules), `rules must be 1 to ${LIMITS.name} characters`],
    [names.every(isName), `A house seat's name must be 1 to ${LIMITS.name} characters`],
    [isDistinct(names.map(nameKey)), "House seats must have different names"],
    [isDistinct(hostsOf(terms).map(({ player }) => player.wallet)), "Hosts must have different wallets"],
    ...times.map((name): [boolean, string] => [isTime(terms[name]), `${name} must be milliseconds, up to 30 days`]),
  ];
  const broken = rules.find(([holds]) => !holds);
  if (broken) throw new RangeError(`${broken[1]}.`);
  if (terms.announcement) completeAnnouncement({ ...terms.announcement, gameId: terms.gameId, revision: 1 });
  return terms;
}
