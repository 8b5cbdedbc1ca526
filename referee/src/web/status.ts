// status.json: all that the public may know of the games. It has no address, no message and no ballot.
import type { Seat } from "island-escrow";
import { type FormatName, formatOf } from "../game/formats.ts";
import { newsOf } from "../game/news.ts";
import { currentStage, ejectedIn, pastStages, rulesOf } from "../game/stages.ts";
import { type Game, SEATS } from "../game/state.ts";
import { inUtc } from "../game/time.ts";
import { pageUrlOf, transcriptUrlOf } from "../game/transcript.ts";
import type { Context } from "../service/context.ts";
import { whyHeld } from "../service/holds.ts";

export interface GameStatus {
  gameId: string;
  url: string;
  /** Where to pay the buy-in. */
  payUrl: string;
  phase: Game["phase"];
  /** Nobody's time runs. */
  isHeld: boolean;
  /** Why, as a sentence. */
  whyHeld: string | null;
  format: FormatName;
  isPrivate: boolean;
  /** Whether a seat can be played by mail. */
  takesMail: boolean;
  rules: string;
  /** Amounts are in base units, a million to the USDC. */
  buyIn: string;
  pot: string;
  signedBallots: string;
  joinProof: string;
  seatsOpen: number;
  seats: { name: string; kind: Seat["kind"]; isEjected: boolean }[];
  round: string | null;
  pass: number | null;
  countdown: { to: "window_closes" | "start" | "turn_closes" | "results"; at: string; secondsLeft: number } | null;
  /** A sentence for each thing that has been decided. */
  news: string[];
  transcriptUrl: string | null;
  resultHash: string | null;
  transactionHash: string | null;
}

export interface Status {
  now: string;
  /** The referee's mail address, where it takes mail. */
  address: string | null;
  chainId: number;
  escrow: string;
  /** The oracle that holds each game's signed result and commitment. */
  oracle: string;
  howToPay: string;
  referee: string;
  /** The referee takes no new players. */
  isPaused: boolean;
  /** Since the referee started. */
  bounces: number;
  games: GameStatus[];
}

const HOW_TO_PAY =
  "Pay at a game's payUrl, or with the escrow's deposit(gameId) call. Never use a plain transfer: that money can be lost.";

export function gameStatusOf(context: Context, game: Game): GameStatus {
  const { tables, clock, publicUrl, payUrlOf } = context;
  const { phase, terms, turn } = game;
  const held = whyHeld(context, game);
  const standing = phase === "filling" ? tables.get(game.id)?.standing() : undefined;
  const seated = standing?.entrants.filter(({ stage }) => stage === "seated") ?? [];
  const seats = standing ? seated.map(({ name }) => ({ name, kind: "player" as const })) : game.seats;
  const ejected = ejectedIn(pastStages(game));
  const isPlaying = phase === "playing";

  function countdown(): GameStatus["countdown"] {
    const until = (at: number) => ({ at: inUtc(at), secondsLeft: Math.max(Math.ceil((at - clock.now()) / 1000), 0) });
    if (held) return null;
    if (standing && seated.length > 0) return { to: "window_closes", ...until(standing.closesAt) };
    if (!isPlaying) return null;
    if (turn) return { to: "turn_closes", ...until(game.dueAt) };
    return { to: game.stageIndex < 0 ? "start" : "results", ...until(game.dueAt) };
  }

  return {
    gameId: String(game.id),
    url: pageUrlOf(publicUrl(), game),
    payUrl: payUrlOf(game.id),
    phase,
    isHeld: held !== null,
    whyHeld: held,
    format: terms.format,
    isPrivate: terms.invitationHash !== null,
    takesMail: context.mail !== undefined && formatOf(game).takesMail,
    rules: rulesOf(game),
    buyIn: String(terms.buyIn),
    pot: String(game.pot),
    signedBallots: terms.signedBallots,
    joinProof: terms.joinProof,
    seatsOpen: standing?.isFilling && !context.store.controls.isPaused() ? SEATS - seated.length : 0,
    seats: seats.map(({ name, kind }) => ({ name, kind, isEjected: ejected.includes(name) })),
    round: isPlaying ? (currentStage(game)?.stage ?? null) : null,
    pass: isPlaying ? (turn?.pass ?? null) : null,
    countdown: countdown(),
    news: newsOf(game),
    transcriptUrl: game.transcript === null ? null : transcriptUrlOf(publicUrl(), game),
    resultHash: game.resultHash,
    transactionHash: game.payment?.transactionHash ?? null,
  };
}

export function statusOf(context: Context): Status {
  const { store, oracle, clock, account, mail } = context;
  // Until a game is open, its id may yet be another referee's.
  const games = [...store.live(), ...store.recent()].filter(({ phase }) => phase !== "opening");
  return {
    now: inUtc(clock.now()),
    address: mail?.address ?? null,
    ...oracle.deployment,
    oracle: new URL("..", context.payUrlOf(0n)).href,
    howToPay: HOW_TO_PAY,
    referee: account.address,
    isPaused: store.controls.isPaused(),
    bounces: mail?.mailbox.bounces() ?? 0,
    games: games.map((game) => gameStatusOf(context, game)),
  };
}
