import type { GameStatus } from "../../protocol/documents.ts";

export const titleOfStatus = (status: GameStatus): string => status.replace("_", " ");

/** An id that is a hash has up to 78 digits, which no heading has room for. */
export function titleOfGame(gameId: bigint): string {
  const digits = String(gameId);
  return `Game ${digits.length > 12 ? `${digits.slice(0, 4)}…${digits.slice(-4)}` : digits}`;
}

/** "1 seat", "2 seats". */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
