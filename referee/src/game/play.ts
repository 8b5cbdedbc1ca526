// What the passing of time does to a game. Each function changes a draft, and does no I/O.
import type { Seat } from "island-escrow";
import { formatOf } from "./formats.ts";
import { currentStage, isRound, type Stage } from "./stages.ts";
import { type Game, PASSES, type Turn } from "./state.ts";

export function seatPlayers(game: Game, table: Pick<Game, "addresses" | "pot"> & { seats: Seat[] }, now: number): void {
  Object.assign(game, table);
  game.phase = "playing";
  game.dueAt = formatOf(game).roundAfter(now);
}

function openTurn(game: Game, pass: number, now: number): void {
  game.turn = { pass, replies: {}, places: {}, heldMs: 0 };
  game.turnNumber += 1;
  game.dueAt = formatOf(game).deadlineFrom(now);
}

function deliverMessages(game: Game, { stage }: Stage, { pass, replies }: Turn): void {
  const { turnNumber } = game;
  for (const { name: from } of game.seats) {
    for (const message of replies[from] ?? []) game.messages.push({ stage, pass, turnNumber, from, ...message });
  }
}

function beginNextStage(game: Game, now: number): void {
  game.turn = null;
  game.stageIndex += 1;
  if (currentStage(game)) openTurn(game, 1, now);
  else game.phase = "over";
}

/** Takes the one step that is due. */
export function advance(game: Game, now: number): void {
  const { turn } = game;
  const stage = currentStage(game);
  if (!turn || !stage || !isRound(stage.stage)) return beginNextStage(game, now);

  deliverMessages(game, stage, turn);
  if (turn.pass < PASSES) return openTurn(game, turn.pass + 1, now);
  game.turn = null;
  game.dueAt = formatOf(game).roundAfter(Math.min(game.dueAt, now));
}
