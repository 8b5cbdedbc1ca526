// Holds a game while the referee has an outage, and then lets it go on or calls it off.
import { callOff, isOn, isOverrun, isTooFarOff, MOST_HELD_MS, resume } from "../game/holds.ts";
import type { Letter } from "../game/letter.ts";
import { turnLetters } from "../game/play-letters.ts";
import type { Game } from "../game/state.ts";
import { HOUR_MS, nextHour, TURN_MS } from "../game/time.ts";
import { NO_DOWNTIME, PARTS } from "../health/health.ts";
import type { Context } from "./context.ts";
import { pingsOf } from "./events.ts";

/** Everyone who has paid and holds a place. */
export function playersOf({ tables }: Context, { id, addresses }: Game): string[] {
  const entrants = tables.get(id)?.standing().entrants ?? [];
  const paid = entrants.filter(({ stage }) => stage !== "unpaid").map(({ handle }) => handle);
  return [...new Set([...Object.values(addresses), ...paid])];
}

/** Whether an outage is under way, or has ended and not yet been made up for. */
export function isHeld({ health, madeUpFor }: Context, { id }: Game): boolean {
  const { isDown, outages } = health.downtime();
  return isDown || outages > (madeUpFor.get(id) ?? NO_DOWNTIME).outages;
}

/** For the table kit. An outage of any length may have put off a JOIN or a PONG, whose server tries again later. */
export function timeLostToJoining({ health, stalls }: Context): number {
  const { ms, outages } = health.downtime();
  return ms + outages * TURN_MS + stalls.totalMs;
}

export function callOffGame({ store }: Context, id: bigint, reason: string): Promise<void> {
  return store.update(id, (game) => {
    if (isOn(game)) callOff(game, reason);
    return [];
  });
}

/** Asks again everyone whose time was running. */
function goOn({ tables, clock }: Context, game: Game, lostMs: number): Letter[] {
  const now = clock.now();
  if (!isOn(game)) return [];
  resume(game, lostMs, now);
  if (game.turn) return turnLetters(game, { isRepeat: true });
  if (isTooFarOff(game, now)) game.dueAt = nextHour(now);
  const standing = tables.get(game.id)?.standing();
  return standing?.isFilling ? pingsOf(game, standing, now) : [];
}

/** Does what the outages so far call for. Resolves with whether the game may take its next step. */
export async function makeUpForOutages(context: Context, game: Game): Promise<boolean> {
  const { health, madeUpFor, store, clock } = context;
  if (!isHeld(context, game)) {
    const isOnTime = !isOverrun(game, clock.now()) && !isTooFarOff(game, clock.now());
    if (!isOnTime) await store.update(game.id, (draft) => goOn(context, draft, 0));
    return isOnTime;
  }

  const downtime = health.downtime();
  const lostMs = downtime.ms - (madeUpFor.get(game.id) ?? NO_DOWNTIME).ms;
  if (game.phase !== "playing" && playersOf(context, game).length === 0) {
    madeUpFor.set(game.id, downtime);
  } else if (game.heldMs + lostMs > MOST_HELD_MS) {
    const reason = `The game was held for over ${MOST_HELD_MS / HOUR_MS} hours, last because ${PARTS[downtime.cause]}.`;
    await callOffGame(context, game.id, reason);
  } else if (!downtime.isDown) {
    await store.update(game.id, (draft) => goOn(context, draft, lostMs));
    madeUpFor.set(game.id, downtime);
  }
  return false;
}
