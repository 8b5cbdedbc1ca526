// status.json: all that the public may know of the games. It has no address, no message and no ballot.
import { formatUsdc, type Seat } from "island-escrow";
import { conclusionOf, currentStage, ejectedIn, pastStages, rulesOf, summaryOf } from "../game/stages.ts";
import { type Game, SEATS } from "../game/state.ts";
import { inUtc } from "../game/time.ts";
import { pageUrlOf, transcriptUrlOf } from "../game/transcript.ts";
import type { Context } from "../service/context.ts";

export interface GameStatus {
  gameId: string;
  url: string;
  phase: Game["phase"];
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
  address: string;
  chainId: number;
  escrow: string;
  referee: string;
  games: GameStatus[];
}

function newsOf(game: Game): string[] {
  const { phase, reason, payment } = game;
  const news = game.stageIndex < 0 ? [] : pastStages(game).map((stage) => summaryOf(game, stage));
  if (phase === "over" || phase === "paid") news.push(conclusionOf(game));
  if (phase === "over") news.push(reason === null ? "It waits for the approver." : `The approver objects: ${reason}`);
  if (phase === "cancelled") news.push(`Cancelled: ${reason}`);
  for (const { name, amount } of payment?.prizes ?? []) news.push(`${name} wins ${formatUsdc(amount)}.`);
  return news;
}

export function gameStatusOf({ tables, clock, publicUrl }: Context, game: Game): GameStatus {
  const { phase, terms, turn } = game;
  const standing = phase === "filling" ? tables.get(game.id)?.standing() : undefined;
  const seated = standing?.entrants.filter(({ stage }) => stage === "seated") ?? [];
  const seats = standing ? seated.map(({ name }) => ({ name, kind: "player" as const })) : game.seats;
  const ejected = game.stageIndex < 0 ? [] : ejectedIn(pastStages(game));
  const isPlaying = phase === "playing";

  function countdown(): GameStatus["countdown"] {
    const until = (at: number) => ({ at: inUtc(at), secondsLeft: Math.max(Math.ceil((at - clock.now()) / 1000), 0) });
    if (standing && seated.length > 0) return { to: "window_closes", ...until(standing.closesAt) };
    if (!isPlaying) return null;
    if (turn) return { to: "turn_closes", ...until(game.dueAt) };
    return { to: game.stageIndex < 0 ? "start" : "results", ...until(game.dueAt) };
  }

  return {
    gameId: String(game.id),
    url: pageUrlOf(publicUrl(), game),
    phase,
    rules: rulesOf(game),
    buyIn: String(terms.buyIn),
    pot: String(game.pot),
    signedBallots: terms.signedBallots,
    joinProof: terms.joinProof,
    seatsOpen: standing?.isFilling ? SEATS - seated.length : 0,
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
  const { store, oracle, clock, address, account } = context;
  // Until a game is open, its id may yet be another referee's.
  const games = [...store.live(), ...store.recent()].filter(({ phase }) => phase !== "opening");
  return {
    now: inUtc(clock.now()),
    address,
    ...oracle.deployment,
    referee: account.address,
    games: games.map((game) => gameStatusOf(context, game)),
  };
}
