import type { Address } from "viem";

export const SEAT_KINDS = ["player", "host", "house"] as const;

export interface Seat {
  name: string;
  /** A `house` bot stakes nothing, and has the zero address. */
  kind: (typeof SEAT_KINDS)[number];
  wallet: Address;
}

/** What two names have in common when they differ only in case. */
export const nameKey = (name: string): string => name.normalize().toUpperCase().toLowerCase();

export const isStaked = (seat: Seat): boolean => seat.kind !== "house";

export const stakedWallets = (seats: readonly Seat[]): Address[] => seats.filter(isStaked).map((seat) => seat.wallet);

export function seatsNamed(seats: readonly Seat[], names: readonly string[]): Seat[] {
  const keys = new Set(names.map(nameKey));
  return seats.filter((seat) => keys.has(nameKey(seat.name)));
}

/** Whether two lists without repeats hold the same values, in any order. */
export function sameMembers(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((value) => b.includes(value));
}

export function sameSeats(a: readonly Seat[], b: readonly Seat[]): boolean {
  const key = ({ name, kind, wallet }: Seat): string => `${wallet} ${kind} ${nameKey(name)}`;
  return sameMembers(a.map(key), b.map(key));
}
