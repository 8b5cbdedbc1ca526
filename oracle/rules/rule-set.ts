// What a game's rules must give so that its results can be checked. Those in sets/ are built in.
import type { Hex } from "viem";
import type { Ballot, Result } from "../protocol/messages.ts";

/** It has a `tally`, a `replay` or both. */
export interface RuleSet {
  /** What a Result has as its `rules`. Other rules need another label, since old results are recounted too. */
  label: string;
  /** Counts the result's ballots. One that makes no sense is dropped. */
  tally?: (game: Pick<Result, "seats" | "ballots">) => Tally;
  /** Plays the transcript again. Only the approver's tools call it. If it throws, the replay has failed. */
  replay?: (game: Recorded) => Replay | Promise<Replay>;
}

export interface Recorded {
  result: Result;
  /** It has the hash that the referee signed. */
  transcript: Uint8Array;
  /** The hash that the referee committed to before the game was opened, or null. */
  commitment: Hex | null;
}

export interface Replay {
  /** The names of the seats that win by the transcript. They must be the result's. */
  winners: string[];
  /** A sentence that says what was checked. */
  summary: string;
  /** A sentence for each thing that breaks the rules. */
  faults?: string[];
  /** A sentence for each thing that the rules demand, but that this transcript leaves no way to check. */
  unchecked?: string[];
  /** Whether every move of a house bot follows a rule. A bot's win then raises no warning. */
  hasCheckedBots?: boolean;
  /** Whether the transcript's secret was held to the commitment. Otherwise a game that has one is not fully replayed. */
  hasCheckedCommitment?: boolean;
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
