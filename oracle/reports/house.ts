// What the house earned. A game counts when it is settled, since until then every stake may still go back.
import { entriesOf, sumOf } from "../games/books.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import { type Seat, stakedWallets } from "../protocol/seats.ts";
import type { Cursor } from "../store/cursor.ts";
import type { Db } from "../store/store.ts";
import { readSeats } from "./seats.ts";

/** Every figure is positive, except `earned` where the house's seats lost more than the fees brought. */
export interface Earnings {
  fees: bigint;
  /** By the seats of kind `host`. A house bot stakes nothing and wins nothing. */
  staked: bigint;
  won: bigint;
  /** `fees` + `won` − `staked`. Gas is paid in ETH, and is not taken off. */
  earned: bigint;
  /** How many of the games have no seats on record. `staked` and `won` leave them out. */
  gamesWithoutSeats: number;
}

export const NO_EARNINGS: Earnings = { fees: 0n, staked: 0n, won: 0n, earned: 0n, gamesWithoutSeats: 0 };

export const addEarnings = (a: Earnings, b: Earnings): Earnings => ({
  fees: a.fees + b.fees,
  staked: a.staked + b.staked,
  won: a.won + b.won,
  earned: a.earned + b.earned,
  gamesWithoutSeats: a.gamesWithoutSeats + b.gamesWithoutSeats,
});

type Settled = EscrowEvent & { name: "Settled" };

function earningsOf(settled: Settled, seats: Seat[] | undefined): Earnings {
  const fees = settled.fee;
  if (!seats) return { ...NO_EARNINGS, fees, earned: fees, gamesWithoutSeats: 1 };
  const hosts = seats.filter(({ kind }) => kind === "host").map(({ wallet }) => wallet);
  const buyIn = (settled.prize + fees) / BigInt(stakedWallets(seats).length);
  const staked = buyIn * BigInt(hosts.length);
  const paidToHosts = entriesOf([settled]).filter(({ wallet }) => hosts.includes(wallet));
  const won = -sumOf(paidToHosts, ["prize"]);
  return { fees, staked, won, earned: fees + won - staked, gamesWithoutSeats: 0 };
}

/** For each game that is settled among `events`. */
export async function readEarnings(db: Db, cursor: Cursor, events: EscrowEvent[]): Promise<Map<bigint, Earnings>> {
  const settlements = events.filter((event) => event.name === "Settled");
  const gameIds = settlements.map(({ gameId }) => gameId);
  const seats = await readSeats(db, cursor, gameIds);
  return new Map(settlements.map((settled) => [settled.gameId, earningsOf(settled, seats.get(settled.gameId))]));
}
