// Holds a game while the referee has an outage, and then lets it go on or calls it off.
import { type FormatName, formatOf, FORMATS } from "../game/formats.ts";
import { callOff, isOn, isOverrun, isTooFarOff, resume } from "../game/holds.ts";
import type { Letter } from "../game/letter.ts";
import { turnLetters } from "../game/play-letters.ts";
import type { Game } from "../game/state.ts";
import { inWords } from "../game/time.ts";
import { PARTS } from "../health/health.ts";
import { NO_DOWNTIME } from "../health/tally.ts";
import type { Context } from "./context.ts";
import { pingsOf } from "./events.ts";

/** Everyone who has paid and holds a place. */
export function playersOf({ tables }: Context, { id, addresses }: Game): string[] {
  const entrants = tables.get(id)?.standing().entrants ?? [];
  const paid = entrants.filter(({ stage }) => stage !== "unpaid").map(({ handle }) => handle);
  return [...new Set([...Object.values(addresses), ...paid])];
}

/** Whether an outage is under way, or has ended and not yet been made up for. */
export function isHeld({ health, madeUpFor }: Context, { id, terms }: Game): boolean {
  const { isDown, outages } = health.downtime(terms.format);
  return isDown || outages > (madeUpFor.get(id) ?? NO_DOWNTIME).outages;
}

/** For the table kit. An outage of any length may have put off a JOIN or a PONG, whose server tries again later. */
export function timeLostToJoining({ health, stalls }: Context, format: FormatName): number {
  const { ms, outages } = health.downtime(format);
  return ms + outages * FORMATS[format].answerMs + stalls.totalMs;
}

/** After a crash, the outage is counted from the last such note. */
export function noteAlive({ store, health, clock }: Context): void {
  if (health.partsDown().length === 0) store.life.beat(clock.now());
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
  const [wasSentAgain, { dueAt }] = [Boolean(game.turn?.heldMs), game];
  resume(game, lostMs, now);
  // A run of short outages must not use up the relay's quota.
  if (game.turn) return wasSentAgain && game.dueAt === dueAt ? [] : turnLetters(game, "repeat");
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

  const { mostHeldMs } = formatOf(game);
  const downtime = health.downtime(game.terms.format);
  const lostMs = downtime.ms - (madeUpFor.get(game.id) ?? NO_DOWNTIME).ms;
  if (game.phase !== "playing" && playersOf(context, game).length === 0) {
    madeUpFor.set(game.id, downtime);
  } else if (game.heldMs + lostMs > mostHeldMs) {
    const reason = `The game was held for over ${inWords(mostHeldMs)}, last because ${PARTS[downtime.cause ?? "start"]}.`;
    await callOffGame(context, game.id, reason);
  } else if (!downtime.isDown) {
    await store.update(game.id, (draft) => goOn(context, draft, lostMs));
    madeUpFor.set(game.id, downtime);
    // Otherwise a restart now would count this outage again.
    noteAlive(context);
  }
  return false;
}
