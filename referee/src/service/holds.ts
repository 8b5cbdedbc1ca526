// Holds a game while the referee has an outage, and then lets it go on or calls it off.
import { type FormatName, formatOf, FORMATS } from "../game/formats.ts";
import { callOff, isOn, isOverrun, isTooFarOff, resume } from "../game/holds.ts";
import { heldLetter } from "../game/join-letters.ts";
import type { Letter } from "../game/letter.ts";
import { turnLetters } from "../game/play-letters.ts";
import type { Game } from "../game/state.ts";
import { inWords, MINUTE_MS } from "../game/time.ts";
import { type Part, PARTS } from "../health/health.ts";
import { NO_DOWNTIME } from "../health/tally.ts";
import type { Context } from "./context.ts";
import { pingsOf } from "./events.ts";

/** Players by mail are not troubled with a shorter outage. */
const TELL_AFTER_MS = 5 * MINUTE_MS;
/** While one of these is down, no letter can tell them. */
const CARRY_LETTERS: Part[] = ["relay", "route", "disk", "start"];

/** Everyone who has paid and holds a place. */
export function playersOf({ tables }: Context, { id, addresses }: Game): string[] {
  const entrants = tables.get(id)?.standing().entrants ?? [];
  const paid = entrants.filter(({ stage }) => stage !== "unpaid").map(({ handle }) => handle);
  return [...new Set([...Object.values(addresses), ...paid])];
}

/** Whether an outage is under way, or has ended and not yet been made up for. */
function hasOutage({ health, madeUpFor }: Context, { id, terms }: Game): boolean {
  const { isDown, outages } = health.downtime(terms.format);
  return isDown || outages > (madeUpFor.get(id) ?? NO_DOWNTIME).outages;
}

export const isHeld = (context: Context, game: Game): boolean => game.operatorHold !== null || hasOutage(context, game);

const causeOf = ({ health }: Context, { terms }: Game): string => PARTS[health.downtime(terms.format).cause ?? "start"];

/** A sentence for the public. Null where the game is not held, or has nobody to keep waiting. */
export function whyHeld(context: Context, game: Game): string | null {
  if (!isOn(game) || !isHeld(context, game) || playersOf(context, game).length === 0) return null;
  if (game.operatorHold) return `The operator holds the game: ${game.operatorHold.reason}`;
  return `The game is held, because ${causeOf(context, game)}.`;
}

const heldLetters = (context: Context, game: Game): Letter[] =>
  playersOf(context, game).map((to) => heldLetter(game, to, whyHeld(context, game) ?? ""));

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
function goOn({ tables, clock }: Context, game: Game, lostMs: number, wasRestart = false): Letter[] {
  const now = clock.now();
  if (!isOn(game)) return [];
  const [wasSentAgain, { dueAt }] = [Boolean(game.turn?.heldMs), game];
  resume(game, lostMs, now, wasRestart);
  // A run of short outages must not use up the relay's quota.
  if (game.turn) return wasSentAgain && game.dueAt === dueAt ? [] : turnLetters(game, "repeat");
  const standing = tables.get(game.id)?.standing();
  return standing?.isFilling ? pingsOf(game, standing, now) : [];
}

/** The outages that a game's players have not been given back yet. */
const owedMs = ({ health, madeUpFor }: Context, { id, terms }: Game): number =>
  health.downtime(terms.format).ms - (madeUpFor.get(id) ?? NO_DOWNTIME).ms;

/** For a game in play. Moves are still taken, but no turn closes. An outage under way becomes part of the hold. */
export function holdGame(context: Context, id: bigint, reason: string): Promise<void> {
  return context.store.update(id, (game) => {
    if (game.phase !== "playing") throw new Error(`Game ${id} is ${game.phase}. Only a game in play can be held.`);
    const since = game.operatorHold?.since ?? context.clock.now() - owedMs(context, game);
    game.operatorHold = { reason, since };
    return heldLetters(context, game);
  });
}

/** The hold has taken in any outage that fell within it. */
export async function unholdGame(context: Context, id: bigint): Promise<void> {
  const { store, health, madeUpFor, clock } = context;
  await store.update(id, (game) => {
    if (!game.operatorHold) return [];
    const lostMs = Math.max(clock.now() - game.operatorHold.since, 0);
    game.operatorHold = null;
    madeUpFor.set(id, health.downtime(game.terms.format));
    // The letter that told of the hold has promised the turn again, whatever its deadline.
    const letters = goOn(context, game, lostMs);
    return game.turn ? turnLetters(game, "repeat") : letters;
  });
}

async function tellOfOutage(context: Context, game: Game): Promise<void> {
  const { store, health } = context;
  if (game.toldOfOutageIn === game.turnNumber || health.partsDown().some((part) => CARRY_LETTERS.includes(part)))
    return;
  await store.update(game.id, (draft) => {
    draft.toldOfOutageIn = draft.turnNumber;
    return heldLetters(context, draft);
  });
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
  const madeUp = madeUpFor.get(game.id) ?? NO_DOWNTIME;
  const { operatorHold } = game;
  const lostMs = operatorHold ? clock.now() - operatorHold.since : owedMs(context, game);
  if (game.phase !== "playing" && playersOf(context, game).length === 0) {
    madeUpFor.set(game.id, downtime);
  } else if (game.heldMs + lostMs > mostHeldMs) {
    const cause = operatorHold ? "by the operator" : `because ${causeOf(context, game)}`;
    await callOffGame(context, game.id, `The game was held for over ${inWords(mostHeldMs)}, last ${cause}.`);
  } else if (operatorHold) {
    return false;
  } else if (downtime.isDown) {
    if (lostMs >= TELL_AFTER_MS) await tellOfOutage(context, game);
  } else {
    const wasRestart = downtime.cause === "start" && downtime.outages === madeUp.outages + 1;
    await store.update(game.id, (draft) => goOn(context, draft, lostMs, wasRestart));
    madeUpFor.set(game.id, downtime);
    // Otherwise a restart now would count this outage again.
    noteAlive(context);
  }
  return false;
}
