// Cuts a transcript into the moments that a replay steps through: each pass, each count, and the end.
import { effectsOf, ejectedIn, isRound, type Stage, titleOf, votesFor } from "../../game/stages.ts";
import type { Transcript } from "../../game/transcript.ts";
import type { Arrow, SeatMark } from "./picture.ts";

type Recorded = Transcript["stages"][number];

export interface BallotArrow extends Arrow {
  /** Whom the voter's ballot named in the pass before, where that was another. */
  formerTarget?: string | undefined;
}

export interface Moment {
  /** What follows the # in a link to it, as in round-2-pass-1, round-2 or jury. */
  id: string;
  /** The stage that it belongs to, or "end". */
  stage: string;
  title: string;
  /** What happened, in the referee's words. */
  news: string[];
  seats: SeatMark[];
  messages: Recorded["messages"];
  ballots: BallotArrow[];
}

const idOf = (stage: string): string => (isRound(stage) ? `round-${stage}` : stage);

const ballotKindIn = (stage: string): Arrow["kind"] => (isRound(stage) ? "eject" : "win");

const seatsAfter = ({ seats }: Transcript, past: Stage[]): SeatMark[] =>
  seats.map(({ name, kind }) => ({ name, kind, isEjected: ejectedIn(past).includes(name) }));

/** By voter, the target of the ballot that is on file at the end of that pass. */
const onFileAfter = ({ ballots }: Recorded, pass: number): Map<string, string> =>
  new Map(ballots.filter((ballot) => ballot.pass <= pass).map(({ voter, target }) => [voter, target]));

function passOf(recorded: Recorded, pass: number, seats: SeatMark[]): Moment {
  const { stage } = recorded;
  const before = onFileAfter(recorded, pass - 1);
  const ballots = [...onFileAfter(recorded, pass)].map(([from, to]) => {
    const isUnchanged = before.get(from) === to;
    return {
      kind: ballotKindIn(stage),
      from,
      to,
      isUnchanged,
      formerTarget: isUnchanged ? undefined : before.get(from),
    };
  });
  const messages = recorded.messages.filter((message) => message.pass === pass);
  return {
    id: `${idOf(stage)}-pass-${pass}`,
    stage,
    title: `${titleOf(stage)}, pass ${pass}`,
    news: [],
    seats,
    messages,
    ballots,
  };
}

/** Only those in which somebody spoke, or changed a ballot. */
function passesOf(recorded: Recorded, seats: SeatMark[]): Moment[] {
  const numbers = new Set([...recorded.messages, ...recorded.ballots].map(({ pass }) => pass));
  const passes = [...numbers].sort().map((pass) => passOf(recorded, pass, seats));
  return passes.filter(({ messages, ballots }) => messages.length > 0 || ballots.some((one) => !one.isUnchanged));
}

function countOf(held: Stage, seats: SeatMark[]): Moment {
  const { stage, votes, leaders, left } = held;
  const hasFavourite = !isRound(stage) && leaders.length === 1;
  return {
    id: idOf(stage),
    stage,
    title: isRound(stage) ? `${titleOf(stage)}, count` : titleOf(stage),
    news: hasFavourite ? [`${leaders[0]} has the most votes to win.`] : effectsOf(held),
    seats: seats.map((seat) => ({
      ...seat,
      votes: votesFor(seat.name, held),
      isLeaving: left.some(({ name }) => name === seat.name),
    })),
    messages: [],
    ballots: votes.map(({ voter, target, silent }) => ({
      kind: silent ? "silence" : ballotKindIn(stage),
      from: voter,
      to: target,
    })),
  };
}

function endOf(transcript: Transcript, counted: Stage[]): Moment {
  const { winners, conclusion } = transcript;
  const seats = seatsAfter(transcript, counted).map((seat) => ({ ...seat, hasWon: winners.includes(seat.name) }));
  return { id: "end", stage: "end", title: "The end", news: [conclusion], seats, messages: [], ballots: [] };
}

/** `counted` are the stages whose votes were counted. A game that was cancelled in play has one more. */
export function momentsOf(transcript: Transcript, counted: Stage[]): Moment[] {
  const played = transcript.stages.flatMap((recorded, i) => {
    const seats = seatsAfter(transcript, counted.slice(0, i));
    const held = counted[i];
    if (!held) return passesOf(recorded, seats);
    // The finale and the jury have one pass and no messages, so their count shows all.
    return [...(isRound(held.stage) ? passesOf(recorded, seats) : []), countOf(held, seats)];
  });
  return [...played, endOf(transcript, counted)];
}
