import type { GameStatus } from "../../protocol/documents.ts";
import type { Network } from "../../rpc/networks.ts";

const NETWORK_TITLES: Record<Network["name"], string> = {
  base: "Base",
  "base-sepolia": "Base Sepolia",
  local: "Local chain",
};

export const titleOfNetwork = ({ name }: Network): string => NETWORK_TITLES[name];

export const titleOfStatus = (status: GameStatus): string => status.replace("_", " ");

/** An id that is a hash has up to 78 digits, which no heading has room for. */
export function titleOfGame(gameId: bigint): string {
  const digits = String(gameId);
  return `Game ${digits.length > 12 ? `${digits.slice(0, 4)}…${digits.slice(-4)}` : digits}`;
}

/** "1 seat", "2 seats". */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
