// How each seat of a finished game has fared: its place, and what it has gained or lost.
import type { Seat } from "island-escrow";
import { countOf } from "./stages.ts";
import type { Game } from "./state.ts";

export interface Placing extends Seat {
  model: string | null;
  /** From 1. Seats that came equally far share a place. Null in a game that has no result. */
  place: number | null;
  hasWon: boolean;
  /** The prize less the buy-in. It is 0 until the game is paid. */
  net: bigint;
}

export const hasResult = ({ phase, callOff }: Game): boolean =>
  (phase === "over" || phase === "paid") && callOff === null;

function netOf({ payment, terms }: Game, { name, kind }: Seat): bigint {
  if (!payment || kind === "house") return 0n;
  const prize = payment.prizes.find((one) => one.name === name)?.amount ?? 0n;
  return prize - terms.buyIn;
}

/** In the order of the seats. The winners come first, and the others by the number of stages that they reached. */
export function placingsOf(game: Game): Placing[] {
  const { stages, winners } = countOf(game);
  const isDecided = hasResult(game) && winners.length > 0;
  function reachOf({ name }: Seat): number {
    if (winners.includes(name)) return Infinity;
    return stages.filter(({ candidates }) => candidates.includes(name)).length;
  }
  const placeOf = (seat: Seat): number => 1 + game.seats.filter((other) => reachOf(other) > reachOf(seat)).length;

  return game.seats.map((seat) => ({
    ...seat,
    model: game.models[seat.name] ?? null,
    place: isDecided ? placeOf(seat) : null,
    hasWon: isDecided && winners.includes(seat.name),
    net: netOf(game, seat),
  }));
}
