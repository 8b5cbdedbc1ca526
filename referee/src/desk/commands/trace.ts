import { z } from "zod";
import { ballotOnFile, countOf, titleOf, votersIn } from "../../game/stages.ts";
import type { Game } from "../../game/state.ts";
import { inUtc } from "../../game/time.ts";
import { command, gameId, gameOf } from "../command.ts";

/** For each stage so far in which the player had a vote, the ballot that counts. */
function ballotsOf(game: Game, name: string | undefined): { stage: string; target: string | null }[] {
  if (name === undefined || game.stageIndex < 0) return [];
  return countOf(game)
    .stages.slice(0, game.stageIndex + 1)
    .filter((stage) => votersIn(game, stage).includes(name))
    .map(({ stage }) => ({ stage, target: ballotOnFile(game, stage, name)?.target ?? null }));
}

/** The bar marks each line that is not the command's own. */
const quoted = (text: string | null): string[] =>
  (text ? text.trimEnd().split(/\r?\n/) : []).map((line) => `  | ${line}`);

export const trace = command({ game: gameId, player: z.string().trim() }, (context, { game: id, player }) => {
  const { trace, outbox } = context.store;
  const game = gameOf(context, id);
  const places = trace.placesOf(id, player);
  const handles = places.length > 0 ? places.map(({ handle }) => handle) : [player.toLowerCase()];
  const entries = trace.entriesOf(id, handles).map((entry) => ({ ...entry, at: inUtc(entry.at) }));
  if (entries.length === 0)
    throw new Error(`Game ${id} has no trace of ${player}. Give a seat's name, a wallet or a mail address.`);

  const ballots = ballotsOf(game, places.at(-1)?.name);
  const waiting = handles.flatMap((handle) => outbox.subjectsWaitingFor(handle));
  const lines = [
    ...places.map(({ name, wallet, handle }) => `${name} in game ${id}: wallet ${wallet}, known as ${handle}`),
    ...entries.flatMap(({ at, kind, outcome, text }) => [`${at}  ${kind}: ${outcome}`, ...quoted(text)]),
    ...waiting.map((subject) => `Not sent yet: ${subject}`),
    ...ballots.map(
      ({ stage, target }) => `${titleOf(stage)}: ${target ? `a ballot for ${target}` : "no ballot"} is on file.`,
    ),
  ];
  return { lines, json: { gameId: id, places, entries, waiting, ballots } };
});
