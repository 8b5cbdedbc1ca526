// Where a game stands. The counting is the package's own recount, so the approver's tools come to the same result.
import { type Recount, recount, SIGNED_RULES } from "island-escrow";
import { formatOf } from "./formats.ts";
import type { FiledBallot, Game } from "./state.ts";

/** A round, the finale or the jury. */
export type Stage = Recount["stages"][number];

export const isRound = (stage: string): boolean => /^\d$/.test(stage);

export const rulesOf = ({ terms }: Game): string => SIGNED_RULES[terms.signedBallots];

export const ballotOnFile = ({ ballots }: Game, stage: string, voter: string): FiledBallot | undefined =>
  ballots.findLast((ballot) => ballot.stage === stage && ballot.voter === voter);

/** Each voter's last ballot in each stage. */
export function countedBallots({ ballots }: Game): FiledBallot[] {
  const last = new Map(ballots.map((ballot) => [`${ballot.stage} ${ballot.voter}`, ballot]));
  return [...last.values()];
}

/** It takes all that is still to come as silence. So only the stages before the current one are final. */
export const countOf = (game: Game): Recount => recount({ seats: game.seats, ballots: countedBallots(game) });

export const currentStage = (game: Game): Stage | undefined => countOf(game).stages[game.stageIndex];

/** The stages whose results are out. */
export const pastStages = (game: Game): Stage[] =>
  game.stageIndex > 0 ? countOf(game).stages.slice(0, game.stageIndex) : [];

export const ejectedIn = (stages: Stage[]): string[] => stages.flatMap(({ left }) => left.map(({ name }) => name));

export function votersIn(game: Game, { stage, candidates }: Stage): string[] {
  if (stage === "jury") return game.seats.map(({ name }) => name);
  return candidates;
}

/** The players whom the open turn asks for a reply, and who have sent no ballot in it. */
export function awaitedIn(game: Game): string[] {
  const { turn, addresses } = game;
  if (game.phase !== "playing" || !turn) return [];
  const voters = votersIn(game, currentStage(game) as Stage);
  return voters.filter((name) => addresses[name] && !turn.places[name]?.ballot);
}

/** Whether the open turn need not wait for its deadline. */
export const hasEveryMove = (game: Game): boolean =>
  formatOf(game).closesEarly && game.turn !== null && awaitedIn(game).length === 0;

export const titleOf = (stage: string): string => (isRound(stage) ? `Round ${stage}` : `The ${stage}`);

/** What a stage's votes have led to, in sentences. */
export function effectsOf({ stage, leaders, left }: Stage): string[] {
  const tie = isRound(stage) ? "A tie, so the vote ejects nobody." : "A tie.";
  const ejections = left.map(({ name, why }) => {
    const cause = why === "most_votes" ? "with the most votes" : "after two self-votes in a row";
    return `${name} is ejected ${cause}.`;
  });
  return leaders.length > 1 ? [tie, ...ejections] : ejections;
}

export const votesFor = (name: string, { votes }: Stage): number =>
  votes.filter(({ target }) => target === name).length;

/** A stage's result, with how many votes each got but not from whom. */
export function summaryOf(game: Game, held: Stage): string {
  const { stage, candidates, votes } = held;
  const tally = candidates.map((name) => `${name} ${votesFor(name, held)}`);
  const sentences = [`${titleOf(stage)}: ${tally.join(", ")}.`];
  if (!isRound(stage)) sentences.push(`Turnout: ${votes.length} of ${votersIn(game, held).length}.`);
  return [...sentences, ...effectsOf(held)].join(" ");
}

const ENDINGS: Record<Recount["ending"], string> = {
  no_survivor: "Nobody survived, so the game is void.",
  last_survivor: "is the last survivor.",
  finale: "wins the finale.",
  jury: "wins the jury's vote.",
  fewest_votes: "wins with the fewest ejection votes.",
  split: "win together.",
};

/** A house bot has won, so all who staked share the prize. None of them has won anything. */
export function wasShared(game: Game): boolean {
  const { winners } = countOf(game);
  return winners.length > 0 && !game.seats.some(({ name, kind }) => kind !== "house" && winners.includes(name));
}

/** Only for a game that was played to its end. */
export function conclusionOf(game: Game): string {
  const { winners, ending } = countOf(game);
  const conclusion = `${winners.join(" and ")} ${ENDINGS[ending]}`.trim();
  return wasShared(game) && !game.terms.isPractice
    ? `${conclusion} A house bot cannot be paid, so all who staked share the prize.`
    : conclusion;
}
