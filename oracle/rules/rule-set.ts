// What a game's rules must give so that its results can be recounted. Each rule set is a file in sets/.
import type { Ballot, Result } from "../protocol/messages.ts";

export interface RuleSet {
  /** What a Result has as its `rules`. Other rules need another label, since old results are recounted too. */
  label: string;
  /** Counts the ballots. It must never throw: a ballot that makes no sense is dropped. */
  tally(game: Pick<Result, "seats" | "ballots">): Tally;
}

/** A recount, as the warnings, the pages and the command line use it. */
export interface Tally {
  /** The names of seats. With none, the game is void. */
  winners: string[];
  /** The ballots that the rules do not allow. */
  dropped: { ballot: Ballot; why: string }[];
  /** Each vote that was held, in order. */
  stages: TalliedStage[];
  /** A sentence that says which rule decided the game. */
  conclusion: string;
}

export interface TalliedStage {
  /** As it stands in a sentence: "round 1", "the jury". */
  name: string;
  /** A sentence that says how the vote went. */
  summary: string;
  candidates: Candidate[];
  /** Those who had a vote and cast none, where the rules do not vote for them. */
  abstainers?: string[];
}

/** A `silent` voter filed no ballot that counts. */
export interface Voter {
  name: string;
  silent: boolean;
}

export interface Candidate {
  name: string;
  /** For a silent one, the rules voted. */
  voters: Voter[];
  /** What the stage did for the candidate. */
  fate: "leads" | "leaves" | "stays";
}

export const explainTally = ({ stages, conclusion }: Tally): string[] => [
  ...stages.map(({ summary }) => summary),
  conclusion,
];
