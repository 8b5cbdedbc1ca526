// Games and reviews, as a person reads them.
import { type Hex, zeroHash } from "viem";
import * as z from "zod";
import type { Review } from "../client/approver/review.ts";
import { explainBallots } from "../client/ballots.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import type { Announcement } from "../protocol/announcement.ts";
import { formatTime } from "../protocol/dates.ts";
import { type DepositDocument, type Game, gameSchema, isCalledOff, isFinished } from "../protocol/documents.ts";
import { isStaked, type Seat, seatsNamed } from "../protocol/seats.ts";
import { inWords } from "../protocol/text.ts";
import { explainTally } from "../rules/rule-set.ts";
import { nextSteps } from "./next-steps.ts";
import { report, section, table } from "./terminal.ts";

const KINDS: Record<Seat["kind"], string> = { player: "player", host: "HOST", house: "house bot" };

const seatRow = (seat: Seat): string[] => [seat.name, KINDS[seat.kind], isStaked(seat) ? seat.wallet : "no stake"];

export function reportGame(flags: { json?: boolean; name?: string }, game: Game): void {
  report(flags, z.encode(gameSchema, game), [...describeGame(game), ...nextSteps(game, flags)]);
}

function announcementRows(said: Announcement): string[][] {
  const { seatsTaken, seatsFree, deadline } = said;
  const rows = [
    ["Title", said.title],
    ...said.description.split(/\r?\n/).map((line, i) => [i === 0 ? "About" : "", line]),
    ["Rules", said.rulesUrl],
    ["To join", said.joinUrl],
    ["Seats", seatsTaken + seatsFree > 0 ? `${seatsTaken} taken, ${seatsFree} free` : ""],
    ["Next deadline", deadline > 0 ? `${formatTime(deadline)}  ${said.deadlineLabel}` : ""],
    ["Transcript", said.transcriptUrl],
  ];
  return rows.filter(([, text]) => text);
}

const signedHash = (transcriptHash: Hex): string => (transcriptHash === zeroHash ? "none was signed" : transcriptHash);

/** The contract's word for it, and what becomes of the money where that word would mislead. */
function describeDeposit({ status }: DepositDocument, game: Game): string {
  if (status === "refunded") return status;
  if (isCalledOff(game.status)) return `${status}, and its refund follows`;
  if (status === "seated") return game.status === "settled" ? "seated, and paid out in the pot" : status;
  return game.pot > 0n ? `${status} with no seat, and its refund follows` : status;
}

function proposedRows({ proposal, status }: Game): string[][] {
  if (!proposal || status === "cancelling" || isFinished(status)) return [];
  if (proposal.outcome === "void") return [["None. The result names no paid winner, so everyone is refunded."]];
  return [
    ...proposal.payouts.map(({ name, wallet, amount }) => [name, wallet, formatUsdc(amount), "prize"]),
    ["The house", "", formatUsdc(proposal.fee), "fee"],
  ];
}

export function describeGame(game: Game): string[] {
  const { proposal, problem, cancellation } = game;
  const nameOf = (wallet: string): string => game.seats.find((seat) => seat.wallet === wallet)?.name ?? "";
  return [
    `Game ${game.gameId} is ${game.status}.`,
    ...table([
      ["Referee", game.referee],
      ["Buy-in", formatUsdc(game.buyIn)],
      ...(game.pot > 0n ? [["Pot", formatUsdc(game.pot)]] : []),
      ...(game.deadline ? [["Deadline", formatTime(game.deadline)]] : []),
      ...(proposal ? [["Result hash", proposal.resultHash]] : []),
      ...(proposal ? [["Transcript hash", signedHash(proposal.result.message.transcriptHash)]] : []),
      ...(proposal?.rejection ? [["Rejected", proposal.rejection.reason]] : []),
      ...(cancellation ? [["Called off", `by the ${cancellation.by}`]] : []),
      ...(cancellation?.reason ? [["Reason", cancellation.reason]] : []),
      ...(problem ? [["Problem", problem.detail]] : []),
    ]),
    ...section("The referee's announcement", game.announcement ? announcementRows(game.announcement) : []),
    ...section(
      "Deposits",
      game.deposits.map((one) => [one.wallet, formatUsdc(one.amount), describeDeposit(one, game), nameOf(one.wallet)]),
    ),
    ...section("Seats", game.seats.map(seatRow)),
    ...section("Proposed payouts", proposedRows(game)),
    ...section(
      "Warnings",
      (proposal?.warnings ?? []).map(({ code, detail }) => [code, detail]),
    ),
    ...section(
      "Payouts",
      game.payouts.map(({ kind, name, wallet, amount, delivered }) => [
        kind,
        wallet,
        formatUsdc(amount),
        delivered ? "sent" : "waiting as a credit",
        kind === "fee" ? "The house" : (name ?? ""),
      ]),
    ),
    ...section(
      "Transactions",
      game.transactions.map(({ kind, hash, finality }) => [kind, finality, hash ?? ""]),
    ),
  ];
}

/** `isTranscriptChecked` says that the approver's own copy has the signed hash. */
export function describeReview(review: Review, isTranscriptChecked = false): string[] {
  const { result, tally, replay } = review;
  const isReplayed = replay !== null && replay.outcome !== "failed";
  const transcriptCheck =
    isTranscriptChecked || isReplayed
      ? "Your copy of the transcript has this hash."
      : "Not checked. `approve --transcript <file>` compares your copy with it.";
  const winners = seatsNamed(result.seats, result.winners);
  const payouts =
    review.outcome === "void"
      ? result.seats.filter(isStaked).map(({ name, wallet }) => [name, wallet, formatUsdc(review.buyIn), "refund"])
      : [
          ...review.payouts.map(({ name, wallet, amount }) => [name, wallet, formatUsdc(amount), "prize"]),
          ["The house", "", formatUsdc(review.fee), "fee"],
        ];
  return [
    `Game ${review.gameId}, checked against the referee's signature and your own RPC`,
    ...table([
      ["Winners", inWords(winners.map(({ name }) => name)) || "none: the game is void"],
      ["Pot", `${formatUsdc(review.pot)}, at a buy-in of ${formatUsdc(review.buyIn)}`],
      ["Referee", review.referee],
      ["Deadline", formatTime(review.deadline)],
      ...(result.transcriptUri ? [["Transcript", result.transcriptUri]] : []),
      ["Result hash", review.resultHash],
      ["Transcript hash", signedHash(result.transcriptHash)],
      ...(result.transcriptHash === zeroHash ? [] : [["", transcriptCheck]]),
    ]),
    ...section(
      "Table",
      result.seats.map((seat) => [...seatRow(seat), winners.includes(seat) ? "winner" : ""]),
    ),
    ...section("Recount", tally ? explainTally(tally).map((sentence) => [sentence]) : []),
    ...section("Ballots", tally ? [[explainBallots(review)]] : []),
    ...section("Replay", replay?.outcome === "clean" ? [replay.findings] : []),
    ...section("Payout", payouts),
    ...section(
      "Warnings",
      review.warnings.map(({ code, detail }) => [code, detail]),
    ),
    "",
  ];
}
