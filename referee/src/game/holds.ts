// What an outage of the referee's does to a game. Each function changes a draft, and does no I/O.
import type { Game } from "./state.ts";
import { deadlineFrom, HOUR_MS, MINUTE_MS, SLACK_MS, TURN_MS } from "./time.ts";
import { writeTranscript } from "./transcript.ts";

/** A game that has been held for longer than this, in all, is called off. */
export const MOST_HELD_MS = 12 * HOUR_MS;
/** A server that was turned away waits about as long again before its next try. Postfix waits 67 minutes at most. */
const LONGEST_RETRY_MS = 70 * MINUTE_MS;

export const isOn = ({ phase }: Game): boolean => phase === "opening" || phase === "filling" || phase === "playing";

/** An outage has ended. The open turn gets its whole time again, once the replies that were put off can have come. */
export function resume(game: Game, lostMs: number, now: number): void {
  // A run of short outages must come to the limit too.
  const heldMs = Math.max(lostMs, TURN_MS);
  game.heldMs += heldMs;
  if (!game.turn) return;
  const retryMs = Math.min(game.turn.heldMs + lostMs, LONGEST_RETRY_MS);
  game.turn.heldMs += Math.max(lostMs, 1);
  game.dueAt = Math.max(isTooFarOff(game, now) ? 0 : game.dueAt, deadlineFrom(now + retryMs));
}

/** No step is ever set so far ahead, so the clock has been set back. */
export const isTooFarOff = ({ dueAt }: Game, now: number): boolean => dueAt > now + LONGEST_RETRY_MS + 2 * TURN_MS;

/** The clock has jumped over the deadline. */
export const isOverrun = ({ turn, dueAt }: Game, now: number): boolean => turn !== null && now > dueAt + SLACK_MS;

/** Ends a game with no winner and no fee. */
export function callOff(game: Game, reason: string): void {
  game.callOff = reason;
  game.phase = "over";
  game.turn = null;
  if (game.stageIndex >= 0) game.transcript = writeTranscript(game);
}
