// A table's course from its opening to its end: what the game's status means for it, and what to send next. Each
// decision follows from the saved state and the oracle's latest answer, so one that is made again comes out the same.
import { type Hex, zeroHash } from "viem";
import { settlementHash } from "../client/referee/referee.ts";
import { type Announcement, ANNOUNCEMENT_LIMITS, completeAnnouncement } from "../protocol/announcement.ts";
import { type Game, type GameStatus, isCalledOff, isFinished } from "../protocol/documents.ts";
import type { Messages } from "../protocol/messages.ts";
import { setResult } from "./commands.ts";
import { depositIn, fill, type Look } from "./filling.ts";
import { turnAway } from "./seats.ts";
import { hasHeardRoster, isFilling, type ReleasedDeposit, seatedIn, type State } from "./state.ts";
import type { Terms } from "./terms.ts";

export const TAKES_A_RESULT: GameStatus[] = ["locked", "awaiting_approval", "rejected"];
const TAKES_A_CANCEL: GameStatus[] = ["opening", "open", "locking"];

/** How long a Roster waits for the referee to hear the table's events. */
export const UNHEARD_MS = 15 * 60_000;

const NOBODY_WON = { winners: [], ballots: [], transcriptHash: zeroHash, transcriptUri: "" };

export function advance(state: State, terms: Terms, look: Look): void {
  const { game } = look;
  const { status, proposal } = game;
  if (state.phase === "ended" || status === "opening") return;
  if (state.phase === "opening") {
    state.phase = "filling";
    if (status === "open") state.outbox.push({ type: "opened" });
  }
  state.releases = state.releases.filter((release) => !hasGoneBack(game, release));

  if (status === "open" && isFilling(state)) fill(state, terms, look);
  if (!hasHeardRoster(state) && look.now >= (state.lockAfter?.since ?? Infinity) + UNHEARD_MS)
    state.cancelReason ??= "The referee has a fault, and could not start the game.";
  if (state.phase === "filling" && game.pot > 0n && !isCalledOff(status)) noteLock(state, game);

  // A locked game takes no Cancel. A Result with no winners refunds everyone, once the approver agrees.
  if (state.cancelReason !== null && TAKES_A_RESULT.includes(status))
    setResult(state, terms, NOBODY_WON, proposal?.revision ?? 0);
  if (status === "rejected" && proposal?.rejection && state.lastRejected !== proposal.resultHash) {
    state.lastRejected = proposal.resultHash;
    state.outbox.push({ type: "rejected", resultHash: proposal.resultHash, reason: proposal.rejection.reason });
  }
  if (isFinished(status)) noteEnd(state, game);
}

/** A deposit that a reorg has hidden has not gone back, and may come again. */
function hasGoneBack(game: Game, { wallet, depositTransaction }: ReleasedDeposit): boolean {
  const deposit = depositIn(game, wallet);
  return deposit !== undefined && (deposit.status === "refunded" || deposit.transactionHash !== depositTransaction);
}

function noteLock(state: State, { seats, pot }: Game): void {
  // An oracle that was restored from a backup has no seats until it is sent the Roster again.
  const locked = seats.length > 0 ? seats : state.roster;
  if (!locked) return;
  [state.phase, state.roster, state.lockAfter] = ["locked", locked, null];
  const refusal = seatedIn(state).length === state.seats ? "table_full" : "closed";
  for (const entrant of state.entrants)
    if (!locked.some(({ wallet }) => wallet === entrant.wallet)) turnAway(state, entrant, refusal);
  // A cancel that the lock has overtaken still stands, so play must not begin.
  if (state.cancelReason === null) state.outbox.push({ type: "locked", seats: locked, pot });
}

function noteEnd(state: State, game: Game): void {
  state.phase = "ended";
  state.owesAnnouncement = true;
  state.isPaid = game.status === "settled";
  for (const entrant of state.entrants) if (entrant.stage !== "seated") turnAway(state, entrant, "closed");
  if (!state.isPaid) {
    state.outbox.push({ type: "cancelled", reason: whyCalledOff(state, game) });
    return;
  }
  const prizes = game.payouts
    .filter(({ kind }) => kind === "prize")
    .map(({ name, wallet, amount, delivered }) => ({ name, wallet, amount, delivered }));
  state.outbox.push({ type: "paid", transactionHash: settlementHash(game) as Hex, prizes });
}

function whyCalledOff({ cancelReason, result }: State, { status, cancellation }: Game): string {
  if (cancelReason !== null) return cancelReason;
  if (status === "expired") return "The game has expired.";
  if (result?.winners.length === 0) return "Nobody won.";
  // The operator's key can cancel with no message, and a restored oracle may have lost the message.
  if (!cancellation) return "The game has been called off.";
  return `The ${cancellation.by} has called the game off. ${cancellation.reason}`.trim();
}

/** The Roster of this revision cannot be locked, because these wallets have left. */
export function dropRoster(state: State, revision: number, gone: readonly string[]): void {
  if (state.revision !== revision || !state.roster) return;
  // Play has begun, and then a reorg has let a player out.
  if (state.phase === "locked") state.cancelReason ??= "The lock was undone, and a player has withdrawn.";
  if (state.phase !== "filling") return;
  state.roster = null;
  state.lockAfter = null;
  for (const entrant of state.entrants) if (gone.includes(entrant.wallet)) turnAway(state, entrant, "withdrew");
}

export type Step =
  | { kind: "cancel"; message: Messages["Cancel"] }
  | { kind: "release"; message: Messages["Release"] }
  | { kind: "lock"; message: Messages["Roster"] }
  | { kind: "result"; message: Messages["Result"] };

/** `isSent` spares the oracle a Release that it has, since its game does not show one. */
export function nextStep(
  state: State,
  { gameId }: Terms,
  game: Game,
  isSent: (release: ReleasedDeposit) => boolean,
): Step | undefined {
  const { cancelReason: reason, roster: seats, revision, result } = state;
  const { status, proposal } = game;
  if (reason !== null && TAKES_A_CANCEL.includes(status)) return { kind: "cancel", message: { gameId, reason } };

  // Once the game is locked, the oracle gives back every deposit that has no seat.
  const release = state.releases.find((one) => depositIn(game, one.wallet) && !isSent(one));
  if (release && status === "open") return { kind: "release", message: { gameId, ...release } };

  const lacksRoster = status === "open" || (status === "locked" && game.seats.length === 0);
  // A referee that cannot hear its events would never play the game that holds the money.
  if (seats && lacksRoster && hasHeardRoster(state)) return { kind: "lock", message: { gameId, revision, seats } };

  const isNew = result && result.revision > (proposal?.revision ?? 0);
  return isNew && TAKES_A_RESULT.includes(status) ? { kind: "result", message: result } : undefined;
}

/** The announcement to send, where the one that the game has is out of date. */
export function nextAnnouncement(state: State, terms: Terms, game: Game): Announcement | undefined {
  const said = { ...terms.announcement, ...state.said };
  if (said.title === undefined) return undefined;
  const seatsTaken = state.roster?.length ?? seatedIn(state).length;
  const whileFilling = {
    seatsFree: state.seats - seatsTaken,
    deadline: Math.ceil(state.closesAt / 1000),
    deadlineLabel: "Joining closes.",
  };
  const transcriptUrl = game.proposal?.result.message.transcriptUri ?? "";

  const held = game.announcement;
  const wanted = completeAnnouncement({
    ...(transcriptUrl.length <= ANNOUNCEMENT_LIMITS.url && { transcriptUrl }),
    ...said,
    ...(isFilling(state) && whileFilling),
    ...(state.phase === "ended" && { deadline: 0, deadlineLabel: "" }),
    gameId: terms.gameId,
    revision: held?.revision ?? 1,
    seatsTaken,
  });
  if (!held) return wanted;
  const isCurrent = Object.entries(wanted).every(([field, value]) => held[field as keyof Announcement] === value);
  return isCurrent ? undefined : { ...wanted, revision: held.revision + 1 };
}
