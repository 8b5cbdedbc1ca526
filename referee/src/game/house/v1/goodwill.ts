// What a house seat thinks of each other seat.
import type { Dice } from "../seed.ts";
import type { HouseView, PastStage } from "../view.ts";
import { proposalIn } from "./words.ts";

/** A first impression is below this. */
const LIKING = 6;
/** What one round adds. */
const POINTS = { wrote: 2, sided: 2, lied: -5 };

const heardFrom = ({ messages }: HouseView, writer: string, stage: string): HouseView["messages"] =>
  messages.filter((message) => message.from === writer && message.stage === stage);

/** The last target that `writer` has proposed to this seat in a round. */
export const proposalOf = (view: HouseView, writer: string, stage: string): string | undefined =>
  heardFrom(view, writer, stage)
    .map((message) => proposalIn(message, view.names))
    .findLast((target) => target !== undefined);

export const ownBallotIn = ({ ballots }: HouseView, stage: string): string | undefined =>
  ballots.findLast((ballot) => ballot.stage === stage)?.target;

/** A tally does not say who voted how. But it proves a lie where nobody else voted for the proposed target. */
function pointsForWord(view: HouseView, other: string, { stage, votes }: PastStage): number {
  const proposed = proposalOf(view, other, stage);
  if (proposed === undefined) return 0;
  const hasSided = ownBallotIn(view, stage) === proposed;
  const votesOfOthers = votes.filter((target) => target === proposed).length - Number(hasSided);
  if (votesOfOthers === 0) return POINTS.lied;
  return hasSided ? POINTS.sided : 0;
}

export function goodwillFor(view: HouseView, dice: Dice, other: string): number {
  const stages = [...view.past, view].map(({ stage }) => stage);
  const roundsOfTalk = stages.filter((stage) => heardFrom(view, other, stage).length > 0).length;
  const forWords = view.past.reduce((sum, round) => sum + pointsForWord(view, other, round), 0);
  return dice(LIKING, "liking", other) + roundsOfTalk * POINTS.wrote + forWords;
}
