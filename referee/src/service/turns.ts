// Takes one game from its lock to its result, by the clock.
import type { Table } from "island-escrow/table";
import type { Letter } from "../game/letter.ts";
import { ejectionLetters, endLetters, turnLetters, turnTopic } from "../game/play-letters.ts";
import { advance, extendTurn } from "../game/play.ts";
import { awaitedIn } from "../game/stages.ts";
import type { Game } from "../game/state.ts";
import { MINUTE_MS, SLACK_MS, TURN_MS } from "../game/time.ts";
import { writeTranscript } from "../game/transcript.ts";
import { type Context, repeat } from "./context.ts";
import { fileHouseBallots } from "./house.ts";
import { sendResult } from "./result.ts";

/** A turn's mail must have left this long before the deadline. */
const LEAST_NOTICE_MS = 10 * MINUTE_MS;
/** So that one address that the relay keeps putting off cannot stop a game. */
export const MOST_HOLDS = 8;

/** For a turn that players may have been unable to answer, through no fault of theirs. */
export function repeatTurn(game: Game, now: number): Letter[] {
  if (game.phase !== "playing" || !game.turn) return [];
  extendTurn(game, now);
  return turnLetters(game, { isRepeat: true });
}

/** Whether the turn's mail could not go out in time, or replies could not come in. */
function wasMailHeldUp({ store, mailbox, deferredAt }: Context, game: Game): boolean {
  const openedAt = game.dueAt - TURN_MS;
  if (mailbox.wasFullSince(openedAt) || (deferredAt.get(game.id) ?? -Infinity) >= openedAt) return true;
  return awaitedIn(game).some((name) => store.outbox.wasHeldUp(turnTopic(game, name), game.dueAt - LEAST_NOTICE_MS));
}

/** `wokeAt` is when the referee noticed that the step was due. */
async function step(context: Context, game: Game, wokeAt: number): Promise<Letter[]> {
  const now = context.clock.now();
  if (game.phase !== "playing") return [];
  // The process has stood still, or could not save.
  if (game.turn && wokeAt > game.dueAt + SLACK_MS) return repeatTurn(game, now);
  if (game.turn && game.turn.holds < MOST_HOLDS && wasMailHeldUp(context, game)) {
    game.turn.holds += 1;
    return repeatTurn(game, now);
  }

  advance(game, now);
  return tellOfStep(context, game, now);
}

async function tellOfStep(context: Context, game: Game, now: number): Promise<Letter[]> {
  if (game.phase === "over") {
    game.transcript = writeTranscript(game);
    return endLetters(game, context.publicUrl());
  }
  if (!game.turn) return [];
  if (game.turn.pass > 1) return turnLetters(game);
  await fileHouseBallots(context, game, now);
  return [...ejectionLetters(game), ...turnLetters(game)];
}

function announceDeadline(table: Table, game: Game): Promise<void> {
  const deadlineLabel = game.turn ? "The turn closes." : "The next stage begins.";
  return table.announce({ deadline: game.dueAt / 1000, deadlineLabel });
}

/** Resolves once the oracle has the result, the game is called off, or the referee stops. */
export async function playGame(context: Context, table: Table): Promise<void> {
  const { store, clock, signal } = context;
  const { gameId } = table;
  const game = (): Game => store.game(gameId) as Game;

  async function takeNextStep(): Promise<void> {
    await announceDeadline(table, game()).catch(context.onError);
    // In short sleeps, since the time of day can move against a timer's.
    while (clock.now() < game().dueAt) await clock.sleep(Math.min(game().dueAt - clock.now(), SLACK_MS / 2), signal);
    const wokeAt = clock.now();
    await context.mailbox.drained(Object.values(game().addresses));
    await store.update(gameId, (draft) => step(context, draft, wokeAt));
  }

  await repeat(context, () => game().phase === "playing", takeNextStep);
  await repeat(
    context,
    () => game().phase === "over" && game().resultHash === null,
    () => sendResult(context, table),
  );
}
