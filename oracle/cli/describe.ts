// Games and reviews, as a person reads them.
import { z } from "zod";
import type { Review } from "../client/approver/review.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import type { Announcement } from "../protocol/announcement.ts";
import { formatTime } from "../protocol/dates.ts";
import { type Game, gameSchema } from "../protocol/documents.ts";
import { isStaked, type Seat, seatsNamed } from "../protocol/seats.ts";
import { inWords } from "../protocol/text.ts";
import { tallyOf } from "../rules/registry.ts";
import { explainTally } from "../rules/rule-set.ts";
import { report, table } from "./terminal.ts";

const KINDS: Record<Seat["kind"], string> = { player: "player", host: "HOST", house: "house bot" };

const seatRow = (seat: Seat): string[] => [seat.name, KINDS[seat.kind], isStaked(seat) ? seat.wallet : "no stake"];

const section = (title: string, rows: string[][]): string[] => (rows.length > 0 ? ["", title, ...table(rows)] : []);

export function reportGame(flags: { json?: boolean }, game: Game): void {
  report(flags, z.encode(gameSchema, game), describeGame(game));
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

function describeGame(game: Game): string[] {
  const { proposal, problem } = game;
  return [
    `Game ${game.gameId} is ${game.status}.`,
    ...table([
      ["Referee", game.referee],
      ["Buy-in", formatUsdc(game.buyIn)],
      ...(game.pot > 0n ? [["Pot", formatUsdc(game.pot)]] : []),
      ...(game.deadline ? [["Deadline", formatTime(game.deadline)]] : []),
      ...(proposal ? [["Result hash", proposal.resultHash]] : []),
      ...(proposal?.rejection ? [["Rejected", proposal.rejection.reason]] : []),
      ...(problem ? [["Problem", problem.detail]] : []),
    ]),
    ...section("The referee's announcement", game.announcement ? announcementRows(game.announcement) : []),
    ...section(
      "Deposits",
      game.deposits.map(({ wallet, amount, status }) => [wallet, formatUsdc(amount), status]),
    ),
    ...section("Seats", game.seats.map(seatRow)),
    ...section(
      "Proposed payouts",
      game.status === "settled"
        ? []
        : (proposal?.payouts.map(({ name, wallet, amount }) => [name, wallet, formatUsdc(amount)]) ?? []),
    ),
    ...section("Warnings", proposal?.warnings.map(({ code, detail }) => [code, detail]) ?? []),
    ...section(
      "Payouts",
      game.payouts.map(({ kind, wallet, amount, delivered }) => [
        kind,
        wallet,
        formatUsdc(amount),
        delivered ? "" : "waiting as a credit",
      ]),
    ),
    ...section(
      "Transactions",
      game.transactions.map(({ kind, hash, finality }) => [kind, finality, hash ?? ""]),
    ),
  ];
}

export function describeReview(review: Review): string[] {
  const { result } = review;
  const tally = tallyOf(result);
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
    ]),
    ...section(
      "Table",
      result.seats.map((seat) => [...seatRow(seat), winners.includes(seat) ? "winner" : ""]),
    ),
    ...section("Recount", tally ? explainTally(tally).map((sentence) => [sentence]) : []),
    ...section("Payout", payouts),
    ...section(
      "Warnings",
      review.warnings.map(({ code, detail }) => [code, detail]),
    ),
    "",
  ];
}
