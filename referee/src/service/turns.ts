// Takes one game from its opening to its result, by the clock.
import type { Table } from "island-escrow/table";
import { isOn } from "../game/holds.ts";
import type { Letter } from "../game/letter.ts";
import { ejectionLetters, endLetters, turnLetters } from "../game/play-letters.ts";
import { advance } from "../game/play.ts";
import type { Game } from "../game/state.ts";
import { writeTranscript } from "../game/transcript.ts";
import { type Context, repeat } from "./context.ts";
import { isHeld, makeUpForOutages } from "./holds.ts";
import { fileHouseBallots } from "./house.ts";
import { sendResult } from "./result.ts";

/** The time of day can move against a timer's, and an outage can begin or end at any moment. */
const LOOK_MS = 1_000;

/** What a game's announcement says of its deadline in play. */
export const DEADLINE_LABELS = { turn: "The turn closes.", pause: "The next stage begins." };

async function step(context: Context, game: Game): Promise<Letter[]> {
  if (game.phase !== "playing" || isHeld(context, game)) return [];
  const now = context.clock.now();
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

/** Before anybody's silence counts, the referee makes sure that it could have heard them, and has read all that came. */
async function listenToTheEnd({ check, mailbox }: Context, game: Game): Promise<void> {
  await Promise.all([check("resolver"), check("listener"), check("route")]);
  await mailbox.drained(Object.values(game.addresses));
}

function announceDeadline(table: Table, { dueAt, turn }: Game): Promise<void> {
  return table.announce({ deadline: dueAt / 1000, deadlineLabel: DEADLINE_LABELS[turn ? "turn" : "pause"] });
}

/** Resolves once the oracle has the result, the game has ended, or the referee stops. */
export async function playGame(context: Context, table: Table): Promise<void> {
  const { store, stalls, clock, signal } = context;
  const { gameId } = table;
  const game = (): Game => store.game(gameId) as Game;
  let announcedDueAt: number | undefined;

  async function look(): Promise<void> {
    const mayGoOn = await makeUpForOutages(context, game());
    const current = game();
    if (current.phase !== "playing") return clock.sleep(isOn(current) ? LOOK_MS : 0, signal);
    if (current.dueAt !== announcedDueAt) {
      await announceDeadline(table, current);
      announcedDueAt = current.dueAt;
    }

    const leftMs = current.dueAt - clock.now();
    if (!mayGoOn || stalls.isBehind()) return clock.sleep(LOOK_MS, signal);
    if (leftMs > 0) return clock.sleep(Math.min(leftMs, LOOK_MS), signal);
    if (current.turn) await listenToTheEnd(context, current);
    await store.update(gameId, (draft) => step(context, draft));
  }

  await repeat(context, () => isOn(game()), look);
  await sendResult(context, table);
}
