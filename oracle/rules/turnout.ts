// Ballots cast out of ballots due. A referee that could not hear its players sends a result that recounts perfectly,
// so their silence is the only sign of its fault.
import type { Seat } from "../protocol/seats.ts";
import { inWords } from "../protocol/text.ts";
import type { TalliedStage, Voter } from "./rule-set.ts";

/** A ballot is `due` from each seat that has a vote in a stage. It is `cast` if the recount counts one. */
export interface Share {
  cast: number;
  due: number;
}

/** By kind of seat, so that the ballots of the host and its bots cannot pass for the players'. */
export type Turnout = Record<Seat["kind"], Share>;

const isOfKind =
  (seats: Seat[], kind: Seat["kind"]) =>
  ({ name }: Voter): boolean =>
    seats.some((seat) => seat.name === name && seat.kind === kind);

const countedIn = ({ candidates }: TalliedStage): Voter[] => candidates.flatMap(({ voters }) => voters);

function electorateOf(stage: TalliedStage): Voter[] {
  const { abstainers = [] } = stage;
  return [...countedIn(stage), ...abstainers.map((name) => ({ name, silent: true }))];
}

export function turnoutOf(seats: Seat[], stages: TalliedStage[]): Turnout {
  const electorate = stages.flatMap(electorateOf);
  function shareOf(kind: Seat["kind"]): Share {
    const due = electorate.filter(isOfKind(seats, kind));
    return { cast: due.filter(({ silent }) => !silent).length, due: due.length };
  }
  return { player: shareOf("player"), host: shareOf("host"), house: shareOf("house") };
}

export function explainTurnout({ player, host, house }: Turnout): string {
  const sentences = [`Players cast ${player.cast} of ${player.due} ballots due.`];
  if (host.due > 0) sentences.push(`The host cast ${host.cast} of ${host.due}.`);
  if (house.due > 0) sentences.push(`House bots, which the referee plays, cast ${house.cast} of ${house.due}.`);
  return sentences.join(" ");
}

/** The players whose silence in a stage was counted as a vote against themselves. */
function penalisedIn(seats: Seat[], stage: TalliedStage): string[] {
  const players = countedIn(stage).filter(isOfKind(seats, "player"));
  return players.filter(({ silent }) => silent).map(({ name }) => name);
}

/** One missed ballot is ordinary, and so is a low turnout where abstaining costs nothing. */
function isDeserted(seats: Seat[], stage: TalliedStage): boolean {
  const { cast, due } = turnoutOf(seats, [stage]).player;
  return (due > 0 && cast === 0) || penalisedIn(seats, stage).length > due / 2;
}

/** The players who left the game after two silent stages in a row. */
function silencedOut(seats: Seat[], stages: TalliedStage[]): string[] {
  const penalised = stages.map((stage) => penalisedIn(seats, stage));
  return stages.flatMap(({ candidates }, i) => {
    const leavers = candidates.filter(({ fate }) => fate === "leaves").map(({ name }) => name);
    return leavers.filter((name) => penalised[i]?.includes(name) && penalised[i - 1]?.includes(name));
  });
}

/** A sentence for each silence that may be the referee's fault. */
export function explainSilences(seats: Seat[], stages: TalliedStage[]): string[] {
  const sentences = stages
    .filter((stage) => isDeserted(seats, stage))
    .map((stage) => {
      const { cast, due } = turnoutOf(seats, [stage]).player;
      return `In ${stage.name}, players cast ${cast} of ${due} ballots due.`;
    });
  const silenced = silencedOut(seats, stages);
  if (silenced.length > 0) sentences.push(`${inWords(silenced)} left the game after missing two votes in a row.`);
  return sentences;
}
