// Takes one game from its opening to the end of play.
import { Alarm } from "island-escrow/table";
import { formatOf } from "../game/formats.ts";
import { isMailHandle } from "../game/handles.ts";
import { callOff, isOn } from "../game/holds.ts";
import type { Letter } from "../game/letter.ts";
import { ejectionLetters, endLetters, reminderLetters, turnLetters } from "../game/play-letters.ts";
import { advance } from "../game/play.ts";
import { hasEveryMove } from "../game/stages.ts";
import type { Game } from "../game/state.ts";
import { MINUTE_MS } from "../game/time.ts";
import { writeTranscript } from "../game/transcript.ts";
import { type Context, repeat } from "./context.ts";
import { isHeld, makeUpForOutages } from "./holds.ts";
import { canHostVote, fileHouseMoves } from "./house.ts";

/** The time of day can move against a timer's, and an outage can begin or end at any moment. */
const LOOK_MS = 1_000;
/** Before a turn's deadline. */
const REMINDER_MS = 7 * MINUTE_MS;

/** What a game's announcement says of its deadline in play. */
export const DEADLINE_LABELS = { turn: "The turn closes.", pause: "The next stage begins.", quick: "Play began." };

/** `dueAt` is the deadline that the caller saw. A hold that has begun and ended since then has moved it. */
async function step(context: Context, game: Game, dueAt: number): Promise<Letter[]> {
  if (game.phase !== "playing" || game.dueAt !== dueAt || isHeld(context, game)) return [];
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
  if (!canHostVote(context, game)) {
    callOff(game, "The referee no longer has the key that signs the host's ballots.");
    return [];
  }
  await fileHouseMoves(context, game, now);
  return [...(game.turn.pass === 1 ? ejectionLetters(game) : []), ...turnLetters(game)];
}

const needsReminder = (game: Game, leftMs: number): boolean =>
  formatOf(game).takesMail && game.turn !== null && !game.turn.isReminded && leftMs > 0 && leftMs <= REMINDER_MS;

function remind(game: Game): Letter[] {
  if (game.phase !== "playing" || !game.turn) return [];
  game.turn.isReminded = true;
  return reminderLetters(game);
}

/** Before anybody's silence counts, the referee makes sure that it could have heard them, and has read all that came. */
async function listenToTheEnd({ check, mail }: Context, game: Game): Promise<void> {
  const handles = Object.values(game.addresses);
  const byMail = handles.filter(isMailHandle);
  if (byMail.length < handles.length) await check("site");
  if (byMail.length === 0) return;
  await Promise.all([check("resolver"), check("listener"), check("route")]);
  await mail?.mailbox.drained(byMail);
}

/** A quick turn costs the oracle no request, so such a game announces only that it has begun. */
async function announceDeadline({ tables }: Context, { id, terms, dueAt, turn, stageIndex }: Game): Promise<void> {
  if (terms.format === "quick" && stageIndex >= 0) return;
  const deadlineLabel = DEADLINE_LABELS[terms.format === "quick" ? "quick" : turn ? "turn" : "pause"];
  await tables.get(id)?.announce({ deadline: Math.floor(dueAt / 1000), deadlineLabel });
}

/** Resolves once play has ended, or the referee stops. */
export async function playGame(context: Context, gameId: bigint): Promise<void> {
  const { store, stalls, clock } = context;
  const game = (): Game => store.game(gameId) as Game;
  let announcedDueAt: number | undefined;

  const alarm = new Alarm(clock);
  const ring = (): void => alarm.ring();

  async function look(): Promise<void> {
    const mayGoOn = await makeUpForOutages(context, game());
    const current = game();
    if (!isOn(current)) return;
    if (current.phase !== "playing") return alarm.sleep(LOOK_MS);
    if (current.dueAt !== announcedDueAt) {
      await announceDeadline(context, current);
      announcedDueAt = current.dueAt;
    }
    if (!mayGoOn) return alarm.sleep(LOOK_MS);

    if (!hasEveryMove(current)) {
      const leftMs = current.dueAt - clock.now();
      if (needsReminder(current, leftMs)) return store.update(gameId, remind);
      if (leftMs > 0) return alarm.sleep(Math.min(leftMs, LOOK_MS));
      if (current.turn && stalls.isBehind()) return alarm.sleep(LOOK_MS);
      if (current.turn) await listenToTheEnd(context, current);
    }
    await store.update(gameId, (draft) => step(context, draft, current.dueAt));
  }

  store.changes.on(String(gameId), ring);
  await repeat(context, () => isOn(game()), look);
  store.changes.off(String(gameId), ring);
}
