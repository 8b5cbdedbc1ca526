// Who gets a seat, and when the table is locked or given up. There is no I/O and no clock here.
import type { Address } from "viem";
import { houseBot } from "../client/referee/referee.ts";
import type { DepositDocument, Game, Verdict } from "../protocol/documents.ts";
import type { Seat } from "../protocol/seats.ts";
import { seat, turnAway } from "./seats.ts";
import { type Entrant, isFilling, seatedIn, type State } from "./state.ts";
import { botsOf, type Host, hostsOf, type Terms } from "./terms.ts";

/** How long the lock waits for a host's deposit. */
const HOST_MS = 60_000;

/** What the oracle said in one step. */
export interface Look {
  game: Game;
  /** For the wallets that `walletsToCheck` named. */
  verdicts: Map<Address, Verdict>;
  /** From before the oracle was asked. */
  now: number;
}

export const depositIn = ({ deposits }: Game, wallet: Address): DepositDocument | undefined =>
  deposits.find((deposit) => deposit.wallet === wallet);

const isOverdue = ({ claimedAt }: Entrant, { depositMs }: Terms, now: number): boolean => now >= claimedAt + depositMs;

/** A game shows a released deposit as held, and may lag the chain. So a verdict has the last word, yes or no. */
export function walletsToCheck(state: State, terms: Terms, game: Game, now: number): Address[] {
  if (!isFilling(state) || game.status !== "open") return [];
  return state.entrants
    .filter(({ stage }) => stage === "unpaid")
    .filter((entrant) => depositIn(game, entrant.wallet)?.status === "held" || isOverdue(entrant, terms, now))
    .map(({ wallet }) => wallet);
}

export function fill(state: State, terms: Terms, look: Look): void {
  const { game, now } = look;
  for (const entrant of state.entrants) followDeposit(state, terms, entrant, look);
  for (const entrant of state.entrants) if (now >= answerBy(entrant, terms)) turnAway(state, entrant, "silent");
  moveLine(state, terms, now);

  state.isToppedUp ||= now >= topUpAt(state, terms);
  state.hostsCalledAt = hostsWanted(state, terms, game).length > 0 ? (state.hostsCalledAt ?? now) : null;
  if (!isSettledUp(state, terms, game, now)) return;
  const seats = rosterOf(state, terms, game);
  if (seatedIn(state).length > 0 && seats.length >= terms.minSeats) {
    state.roster = seats;
    state.revision += 1;
    state.lockAfter = { id: state.told + state.outbox.length, since: now };
  } else state.cancelReason = "The table did not fill.";
}

function followDeposit(state: State, terms: Terms, entrant: Entrant, { game, verdicts, now }: Look): void {
  if (entrant.stage !== "unpaid") {
    // A deposit that a reorg has hidden is likely to come back. If it does not, the Roster is refused.
    const deposit = depositIn(game, entrant.wallet);
    if (deposit?.status === "held") entrant.depositTransaction = deposit.transactionHash;
    else if (deposit?.transactionHash === entrant.depositTransaction) turnAway(state, entrant, "withdrew");
    return;
  }

  const verdict = verdicts.get(entrant.wallet);
  if (!verdict) return;
  const paidIn = verdict.ok ? verdict.deposits[0]?.transactionHash : undefined;
  // The oracle may not have heard yet that this deposit is to go back.
  const isReleased = state.releases.some(
    ({ wallet, depositTransaction }) => wallet === entrant.wallet && depositTransaction === paidIn,
  );
  if (paidIn && !isReleased) Object.assign(entrant, { stage: "in_line", depositTransaction: paidIn });
  else if (isOverdue(entrant, terms, now)) {
    const detail = isReleased ? `The deposit of ${entrant.wallet} is on its way back.` : verdict.detail;
    turnAway(state, entrant, { reason: "no_deposit", detail });
  }
}

const answerBy = ({ stage, pingedAt }: Entrant, { answerMs = Infinity }: Terms): number =>
  stage === "pinged" ? (pingedAt ?? Infinity) + answerMs : Infinity;

/** The first claims hold the places, paid or not. Those behind them stand by, in case one drops out before the lock. */
function moveLine(state: State, terms: Terms, now: number): void {
  for (const entrant of state.entrants.slice(0, state.seats).filter(({ stage }) => stage === "in_line")) {
    const { handle, name, wallet } = entrant;
    if (terms.answerMs === undefined) seat(state, terms, entrant, now);
    else {
      entrant.stage = "pinged";
      state.outbox.push({ type: "verified", handle, name, wallet });
    }
  }

  // Past the deadline, each of them would otherwise get a whole time to answer, one after the other.
  if (now < state.closesAt || terms.answerMs === undefined || seatedIn(state).length === state.seats) return;
  const lastWithPlace = state.entrants.filter(({ stage }) => stage !== "unpaid")[state.seats - 1];
  const standingBy = lastWithPlace ? state.entrants.slice(state.entrants.indexOf(lastWithPlace) + 1) : [];
  for (const entrant of standingBy) turnAway(state, entrant, "closed");
}

const topUpAt = ({ closesAt }: State, { topUpMs = -Infinity }: Terms): number => closesAt - topUpMs;

/** The hosts that should deposit now. A host opens no table, and takes no seat that a player has claimed. */
export function hostsWanted(state: State, terms: Terms, game: Game): Host[] {
  if (!isFilling(state) || !state.isToppedUp || seatedIn(state).length === 0 || game.status !== "open") return [];
  return hostsOf(terms)
    .filter(({ player }) => depositIn(game, player.wallet)?.status !== "refunded")
    .slice(0, Math.max(state.seats - state.entrants.length, 0))
    .filter(({ player }) => !depositIn(game, player.wallet));
}

const hostsDueAt = ({ hostsCalledAt }: State): number => (hostsCalledAt ?? Infinity) + HOST_MS;

/** Whether nobody is left to wait for. A claim from before the deadline is seen through. */
function isSettledUp(state: State, terms: Terms, game: Game, now: number): boolean {
  const seated = seatedIn(state).length;
  if (seated === state.seats) return true;
  if (now < state.closesAt || seated < state.entrants.length) return false;
  return hostsWanted(state, terms, game).length === 0 || now >= hostsDueAt(state);
}

function rosterOf(state: State, terms: Terms, game: Game): Seat[] {
  const players = seatedIn(state).map(({ name, wallet }): Seat => ({ name, kind: "player", wallet }));
  if (!state.isToppedUp) return players;
  const hosts = hostsOf(terms)
    .map(({ name, player }): Seat => ({ name, kind: "host", wallet: player.wallet }))
    .filter(({ wallet }) => depositIn(game, wallet)?.status === "held");
  return [...players, ...hosts, ...botsOf(terms).map(houseBot)].slice(0, state.seats);
}

/** The next moment after `now` at which the time alone changes something. */
export function nextDueAt(state: State, terms: Terms, now: number): number {
  if (!isFilling(state)) return Infinity;
  const ofEntrants = state.entrants.map((entrant) =>
    entrant.stage === "unpaid" ? entrant.claimedAt + terms.depositMs : answerBy(entrant, terms),
  );
  const moments = [state.closesAt, topUpAt(state, terms), hostsDueAt(state), ...ofEntrants];
  return Math.min(...moments.filter((moment) => moment > now));
}
