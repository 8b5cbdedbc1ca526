// What an outage of the referee's does to a game. Each function changes a draft, and does no I/O.
import { formatOf } from "./formats.ts";
import type { Game } from "./state.ts";
import { nextSecond, SLACK_MS } from "./time.ts";
import { writeTranscript } from "./transcript.ts";

export const isOn = ({ phase }: Game): boolean => phase === "opening" || phase === "filling" || phase === "playing";

/**
 * An outage has ended. The open turn gets its whole time again, once the moves that were put off can have come.
 * A restart has kept no player from reading the turn, so it gives back only the time that it took.
 */
export function resume(game: Game, lostMs: number, now: number, wasRestart = false): void {
  const { turnMs, longestRetryMs, afterRestartMs, deadlineFrom, roundAfter } = formatOf(game);
  game.heldMs += lostMs;
  if (isTooFarOff(game, now)) game.dueAt = game.turn ? now : roundAfter(now);
  if (!game.turn) return;

  // Whoever was turned away waits about as long again before the next try.
  const retryMs = Math.min(game.turn.heldMs + lostMs, longestRetryMs);
  game.turn.heldMs += Math.max(lostMs, 1);
  game.turn.isReminded = false;
  const afterRestart = Math.max(
    Math.min(game.dueAt + lostMs, now + turnMs + longestRetryMs),
    now + retryMs + afterRestartMs,
  );
  const dueAt = wasRestart ? nextSecond(afterRestart) : deadlineFrom(now + retryMs);
  const movedMs = Math.max(dueAt - game.dueAt, 0);
  game.dueAt += movedMs;
  // A run of short outages must come to the limit too. So each counts for at least what it has added, up to a turn.
  game.heldMs += Math.max(Math.min(movedMs, turnMs) - lostMs, 0);
}

/** No step is ever set so far ahead, so the clock has been set back. */
export function isTooFarOff(game: Game, now: number): boolean {
  const { turnMs, longestRetryMs } = formatOf(game);
  return game.dueAt > now + longestRetryMs + 2 * turnMs;
}

/** The clock has jumped over the deadline. */
export const isOverrun = ({ turn, dueAt }: Game, now: number): boolean => turn !== null && now > dueAt + SLACK_MS;

/** Ends a game with no winner and no fee. */
export function callOff(game: Game, reason: string): void {
  game.callOff = reason;
  game.phase = "over";
  game.turn = null;
  game.operatorHold = null;
  if (game.stageIndex >= 0) game.transcript = writeTranscript(game);
}
