// What the referee tells a table. Each changes a draft of its state, and told twice changes no more than told once.
import { isDeepStrictEqual } from "node:util";
import { stringify } from "viem";
import type { Game } from "../protocol/documents.ts";
import { decode } from "../protocol/fields.ts";
import { messageSchemas, type Result } from "../protocol/messages.ts";
import { depositIn } from "./filling.ts";
import { type Refusal, refuse, seat, turnAway } from "./seats.ts";
import { type Entrant, isFilling, seatedIn, type State } from "./state.ts";
import { hostsOf, type Terms } from "./terms.ts";

/** A request for a seat. `wallet` and `signature` are as the player sent them, so they may be anything. */
export interface Claim {
  /** Whom you heard from, as you have authenticated it. It stays private. */
  handle: string;
  /** The seat's name, which is public. */
  name: string;
  wallet: string;
  /** The wallet's Join proof for that handle. Only a table whose `joinProof` is `optional` takes a claim without. */
  signature?: string | undefined;
}

/** Claims are free to make, so only this many may wait for a deposit. */
export const MOST_UNPAID = 500;

type Checked = Pick<Entrant, "handle" | "name" | "wallet" | "isProven">;

export function addClaim(state: State, terms: Terms, claim: Checked, now: number, game?: Game): void {
  const { handle, wallet } = claim;
  const own = state.entrants.find((entrant) => entrant.handle === handle);
  if (own?.wallet === wallet) {
    own.isProven ||= claim.isProven;
    return;
  }
  if (!own && takeOver(state, claim, now)) return;
  const refusal = refusalOf(state, terms, claim, now) ?? refusalOfFlood(state, claim, game);
  if (refusal) return refuse(state, claim, refusal);

  // Whoever has named a wallet that did not pay may name another.
  state.entrants = state.entrants.filter((entrant) => entrant !== own);
  state.entrants.push({ ...claim, stage: "unpaid", claimedAt: now, pingedAt: null, depositTransaction: null });
}

/** Gives a wallet's owner the place of whoever named that wallet without a proof. The deposit stays where it is. */
function takeOver(state: State, claim: Checked, now: number): boolean {
  const holder = state.entrants.find(({ wallet }) => wallet === claim.wallet);
  if (!holder || holder.isProven || !claim.isProven || !isFilling(state)) return false;
  refuse(state, holder, { reason: "wallet_taken", detail: "Somebody else has proved that the wallet is theirs." });
  Object.assign(holder, claim, { stage: "unpaid", claimedAt: now, pingedAt: null, depositTransaction: null });
  return true;
}

function refusalOf(state: State, terms: Terms, { handle, wallet }: Checked, now: number): Refusal | undefined {
  const { entrants, seats, closesAt } = state;
  const wallets = [...entrants, ...hostsOf(terms).map(({ player }) => player)].map((holder) => holder.wallet);
  if (entrants.some((entrant) => entrant.handle === handle && entrant.stage !== "unpaid")) return "handle_taken";
  if (wallets.includes(wallet)) return "wallet_taken";
  if (seatedIn(state).length === seats) return "table_full";
  return isFilling(state) && now < closesAt ? undefined : "closed";
}

/** A wallet that the game was last seen to hold a deposit of always gets in. */
function refusalOfFlood({ entrants }: State, { wallet }: Checked, game: Game | undefined): Refusal | undefined {
  const hasPaid = game && depositIn(game, wallet)?.status === "held";
  if (hasPaid || entrants.filter(({ stage }) => stage === "unpaid").length < MOST_UNPAID) return undefined;
  return { reason: "no_deposit", detail: "Too many claims wait for a deposit. Join again in a minute." };
}

/** Returns whether the player has a seat. */
export function noteAnswer(state: State, terms: Terms, handle: string, now: number): boolean {
  const entrant = state.entrants.find((one) => one.handle === handle);
  if (entrant?.stage === "pinged" && isFilling(state)) seat(state, terms, entrant, now);
  return entrant?.stage === "seated";
}

/** Returns false where it is too late, since the player's seat is being locked. */
export function removeEntrant(state: State, handle: string, refusal: Refusal): boolean {
  const entrant = state.entrants.find((one) => one.handle === handle);
  if (!entrant) return true;
  if (!isFilling(state)) return false;
  turnAway(state, entrant, refusal);
  return true;
}

export type Outcome = Pick<Result, "winners" | "ballots" | "transcriptHash" | "transcriptUri">;

/** Returns the Result to send. One that differs from the last gets the next revision after that and after `highest`. */
export function setResult(state: State, { gameId, rules }: Terms, outcome: Outcome, highest: number): Result {
  const last = state.result;
  const given = { ...outcome, gameId, rules, seats: state.roster, revision: last?.revision ?? 1 };
  const result = decode(messageSchemas.Result, JSON.parse(stringify(given)), "result");
  if (!isDeepStrictEqual(result, last)) result.revision = Math.max(last?.revision ?? 0, highest) + 1;
  state.result = result;
  return result;
}

/** The referee has dealt with the event `id`. */
export function noteTold(state: State, id: number, now: number): void {
  if (id !== state.told + 1) return;
  const event = state.outbox.shift();
  state.told = id;
  const pinged = event?.type === "verified" && state.entrants.find(({ handle }) => handle === event.handle);
  if (pinged && pinged.stage === "pinged") pinged.pingedAt = now;
}
