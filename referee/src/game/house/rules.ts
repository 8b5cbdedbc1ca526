// The rules by which house seats play. A move follows from the seat's view and the game's seed, and from nothing else.
import { currentStage, type Stage, votersIn } from "../stages.ts";
import type { Game, House } from "../state.ts";
import { type Dice, diceOf, seedOf } from "./seed.ts";
import { moveV1 } from "./v1/move.ts";
import { type HouseMove, type HouseView, viewFor } from "./view.ts";

/** By the name that a transcript gives. None is ever changed or taken out, since old games are replayed too. */
export const HOUSE_RULES: Record<House["rule"], (view: HouseView, dice: Dice) => HouseMove> = { "house-v1": moveV1 };

/** The bots and the host that have a vote in the open turn. */
export function houseVoters(game: Game): Game["seats"] {
  const voters = votersIn(game, currentStage(game) as Stage);
  return game.seats.filter(({ name, kind }) => kind !== "player" && voters.includes(name));
}

/** For the turn that has just opened. */
export const houseMove = (game: Game, { rule, secret }: House, name: string): HouseMove =>
  HOUSE_RULES[rule](viewFor(game, name), diceOf(seedOf(secret, game.seats), name));
