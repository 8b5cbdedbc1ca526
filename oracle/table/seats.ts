// Giving a seat, and taking a place away. Like all that changes a state, these work on a draft that is then saved.
import { LIMITS } from "../protocol/messages.ts";
import { nameKey } from "../protocol/seats.ts";
import { type Entrant, type Reason, seatedIn, type State } from "./state.ts";
import { houseNamesOf, type Terms } from "./terms.ts";

const DETAILS = {
  wallet_taken: "That wallet has a place at this table already.",
  handle_taken: "You have a place at this table already, with another wallet.",
  silent: "You did not answer in time. Your deposit goes back in full.",
  withdrew: "Your deposit has left the game, and so have you.",
  table_full: "The table is full. Any deposit of yours goes back in full.",
  closed: "The table takes no more players. Any deposit of yours goes back in full.",
} satisfies Partial<Record<Reason, string>>;

export type Refusal = keyof typeof DETAILS | { reason: Reason; detail: string };

/** Tells the referee that a claim has come to nothing. */
export function refuse(state: State, { handle, name }: Pick<Entrant, "handle" | "name">, refusal: Refusal): void {
  const why = typeof refusal === "string" ? { reason: refusal, detail: DETAILS[refusal] } : refusal;
  state.outbox.push({ type: "turned_away", handle, name, ...why });
}

/** Takes an entrant's place away, and gives their deposit back. */
export function turnAway(state: State, entrant: Entrant, refusal: Refusal): void {
  const { wallet, depositTransaction } = entrant;
  state.entrants = state.entrants.filter((other) => other !== entrant);
  // Another host may be wanted now, and gets the whole time to deposit.
  state.hostsCalledAt = null;
  if (depositTransaction && refusal !== "withdrew") state.releases.push({ wallet, depositTransaction });
  refuse(state, entrant, refusal);
}

/** The first seat opens the join window. A name that is taken gets a number: JOHN, JOHN2. */
export function seat(state: State, terms: Terms, entrant: Entrant, now: number): void {
  if (seatedIn(state).length === 0) state.closesAt = Math.min(state.closesAt, now + (terms.joinWindowMs ?? Infinity));

  const taken = new Set([...houseNamesOf(terms), ...seatedIn(state).map(({ name }) => name)].map(nameKey));
  const stem = [...entrant.name].slice(0, LIMITS.name - 3).join("");
  for (let number = 2; taken.has(nameKey(entrant.name)); number++) entrant.name = `${stem}${number}`;
  entrant.stage = "seated";

  const { handle, name, wallet } = entrant;
  state.outbox.push({ type: "seated", handle, name, wallet });
}
