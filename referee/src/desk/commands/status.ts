import { formatUsdc } from "island-escrow";
import { awaitedIn, currentStage, titleOf } from "../../game/stages.ts";
import type { Game } from "../../game/state.ts";
import { inUtc } from "../../game/time.ts";
import { alertsOf } from "../../monitor/alerts.ts";
import type { Context } from "../../service/context.ts";
import { playersOf, whyHeld } from "../../service/holds.ts";
import { command } from "../command.ts";

interface TableStatus {
  gameId: bigint;
  format: string;
  buyIn: bigint;
  phase: Game["phase"];
  players: number;
  stage: string | null;
  pass: number | null;
  deadline: string | null;
  /** Who has sent no ballot in the open turn, or has not answered their PING. */
  awaited: string[];
  held: string | null;
  calledOff: string | null;
  rejection: string | null;
}

function tableStatusOf(context: Context, game: Game): TableStatus {
  const { id, terms, phase, turn } = game;
  const entrants = phase === "filling" ? (context.tables.get(id)?.standing().entrants ?? []) : [];
  const pinged = entrants.filter(({ stage }) => stage === "pinged").map(({ name }) => name);
  const isPlaying = phase === "playing";
  return {
    gameId: id,
    format: terms.format,
    buyIn: terms.buyIn,
    phase,
    players: playersOf(context, game).length,
    stage: isPlaying ? (currentStage(game)?.stage ?? null) : null,
    pass: isPlaying ? (turn?.pass ?? null) : null,
    deadline: isPlaying ? inUtc(game.dueAt) : null,
    awaited: [...pinged, ...awaitedIn(game)],
    held: whyHeld(context, game),
    calledOff: game.callOff,
    rejection: phase === "over" ? game.reason : null,
  };
}

function linesOf(table: TableStatus): string[] {
  const { gameId, format, buyIn, phase, players, stage, pass, deadline, awaited, held, calledOff, rejection } = table;
  const details = [
    stage && pass && `${titleOf(stage)}, pass ${pass}, closes at ${deadline}.`,
    deadline && !pass && `The next stage begins at ${deadline}.`,
    awaited.length > 0 && `Not heard from: ${awaited.join(", ")}.`,
    held,
    calledOff && `Called off. ${calledOff}`,
    phase === "over" && (rejection === null ? "It waits for the approver." : `Rejected: ${rejection}`),
  ];
  const heading = `Game ${gameId}: ${format}, ${formatUsdc(buyIn)}, ${phase}, players: ${players}`;
  return [heading, ...details.filter(Boolean).map((detail) => `  ${detail}`)];
}

export const status = command({}, (context) => {
  const { store } = context;
  const isPaused = store.controls.isPaused();
  const tables = store.live().map((game) => tableStatusOf(context, game));
  const { letters, oldestAt } = store.outbox.queue();
  const mail = { waiting: letters, oldest: oldestAt === null ? null : inUtc(oldestAt) };
  const bans = store.controls.bans();
  const alerts = alertsOf(context).map(({ code, text }) => ({ code, text }));

  const lines = [
    isPaused ? "Paused: the referee takes no new players." : "The referee takes new players.",
    ...tables.flatMap(linesOf),
    ...(letters > 0 ? [`Letters that wait: ${letters}, the oldest since ${mail.oldest}.`] : ["No letter waits."]),
    ...(bans.length > 0 ? [`Banned: ${bans.join(", ")}`] : []),
    ...(alerts.length > 0 ? alerts.map(({ text }) => `WRONG: ${text}`) : ["Nothing is wrong."]),
  ];
  return { lines, json: { isPaused, tables, mail, bans, alerts } };
});
