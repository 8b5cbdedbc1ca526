// The Island's rules, v0: who wins, given the seats and the ballots. docs/rules.md lists the readings taken here.
import type { Ballot, Result } from "../../protocol/messages.ts";
import { nameKey } from "../../protocol/seats.ts";
import { inWords } from "../../protocol/text.ts";
import type { Candidate, RuleSet, TalliedStage, Tally } from "../rule-set.ts";

export const ISLAND_RULES = "island-v0";
export const ISLAND_V0: RuleSet = { label: ISLAND_RULES, tally: (game) => asTally(recount(game)) };

const ROUNDS = ["1", "2", "3", "4"];

export interface Vote {
  voter: string;
  target: string;
  /** No valid ballot was filed, which in a round is a vote against oneself. */
  silent: boolean;
}

export interface Stage {
  /** "1" to "4", "finale" or "jury". */
  stage: string;
  /** Those who had a vote. */
  voters: string[];
  /** Those who could be voted for. */
  candidates: string[];
  votes: Vote[];
  /** Those with the most votes. */
  leaders: string[];
  left: { name: string; why: "most_votes" | "second_self_vote" }[];
}

/** The rule that decided the game. */
export type Ending = "no_survivor" | "last_survivor" | "finale" | "jury" | "fewest_votes" | "split";

export interface Recount {
  stages: Stage[];
  ending: Ending;
  winners: string[];
  dropped: { ballot: Ballot; why: string }[];
}

const votesFor = (name: string, votes: Vote[]): number => votes.filter((vote) => vote.target === name).length;

function highest(names: string[], score: (name: string) => number): string[] {
  const best = Math.max(...names.map(score));
  return names.filter((name) => score(name) === best);
}

export function recount({ seats, ballots }: Pick<Result, "seats" | "ballots">): Recount {
  const everyone = seats.map((seat) => seat.name);
  const seatName = new Map(everyone.map((name) => [nameKey(name), name]));
  const stages: Stage[] = [];
  const dropped: Recount["dropped"] = [];

  /** Counts one stage. In a round, unlike the finale and the jury, a self-vote is allowed and silence is one. */
  function hold(stage: string, voters: string[], candidates: string[]): Stage {
    const isRound = ROUNDS.includes(stage);
    const counted = new Map<string, { ballot: Ballot; target: string }>();
    for (const ballot of ballots.filter((ballot) => ballot.stage === stage)) {
      const voter = seatName.get(nameKey(ballot.voter));
      const target = seatName.get(nameKey(ballot.target));
      if (!voter || !voters.includes(voter)) dropped.push({ ballot, why: "the voter has no vote in this stage" });
      else if (!target || !candidates.includes(target)) dropped.push({ ballot, why: "the target is not a candidate" });
      else if (voter === target && !isRound) dropped.push({ ballot, why: "nobody may name themselves" });
      else {
        const earlier = counted.get(voter);
        if (earlier) dropped.push({ ballot: earlier.ballot, why: "the voter has a later ballot" });
        counted.set(voter, { ballot, target });
      }
    }
    const votes = voters
      .map((voter) => ({ voter, target: counted.get(voter)?.target ?? voter, silent: !counted.has(voter) }))
      .filter((vote) => isRound || !vote.silent);
    const held: Stage = {
      stage,
      voters,
      candidates,
      votes,
      leaders: highest(candidates, (name) => votesFor(name, votes)),
      left: [],
    };
    stages.push(held);
    return held;
  }

  function end(ending: Ending, winners: string[]): Recount {
    const unheld = ballots.filter((ballot) => !stages.some(({ stage }) => stage === ballot.stage));
    return {
      stages,
      ending,
      winners,
      dropped: [...dropped, ...unheld.map((ballot) => ({ ballot, why: "the game had no such stage" }))],
    };
  }

  let alive = everyone;
  let selfVotedBefore: string[] = [];
  for (const stage of ROUNDS) {
    if (alive.length <= 1) break;
    const { votes, leaders, left } = hold(stage, alive, alive);
    const selfVoted = votes.filter((vote) => vote.voter === vote.target).map((vote) => vote.voter);
    for (const name of alive) {
      if (leaders.length === 1 && leaders.includes(name)) left.push({ name, why: "most_votes" });
      else if (selfVoted.includes(name) && selfVotedBefore.includes(name)) left.push({ name, why: "second_self_vote" });
    }
    alive = alive.filter((name) => !left.some((leaver) => leaver.name === name));
    selfVotedBefore = selfVoted;
  }
  const ejectionVotes = stages.flatMap((round) => round.votes);

  if (alive.length === 0) return end("no_survivor", []);
  if (alive.length === 1) return end("last_survivor", alive);

  const finalists = alive.length === 2 ? alive : hold("finale", alive, alive).leaders;
  if (finalists.length === 1) return end("finale", finalists);

  const favourites = hold("jury", everyone, finalists).leaders;
  if (favourites.length === 1) return end("jury", favourites);

  const leastOpposed = highest(favourites, (name) => -votesFor(name, ejectionVotes));
  return end(leastOpposed.length === 1 ? "fewest_votes" : "split", leastOpposed);
}

export function asTally(counted: Recount): Tally {
  const { winners, dropped, stages } = counted;
  return { winners, dropped, stages: stages.map(tallyStage), conclusion: explainEnding(counted) };
}

function tallyStage(stage: Stage): TalliedStage {
  const fateOf = (name: string): Candidate["fate"] => {
    if (stage.left.some((leaver) => leaver.name === name)) return "leaves";
    return !ROUNDS.includes(stage.stage) && stage.leaders.includes(name) ? "leads" : "stays";
  };
  const votersOf = (name: string): Candidate["voters"] =>
    stage.votes.filter(({ target }) => target === name).map(({ voter, silent }) => ({ name: voter, silent }));
  return {
    name: ROUNDS.includes(stage.stage) ? `round ${stage.stage}` : `the ${stage.stage}`,
    summary: explainStage(stage),
    candidates: stage.candidates.map((name) => ({ name, voters: votersOf(name), fate: fateOf(name) })),
    abstainers: stage.voters.filter((name) => !stage.votes.some(({ voter }) => voter === name)),
  };
}

const inVotes = (count: number): string => `${count} vote${count === 1 ? "" : "s"}`;

function explainStage({ stage, votes: cast, leaders, left }: Stage): string {
  const most = inVotes(votesFor(leaders[0] ?? "", cast));
  const tie = `${inWords(leaders)} tied with ${most} each`;
  if (stage === "finale" || stage === "jury") {
    const outcome =
      cast.length === 0
        ? "nobody voted"
        : leaders.length > 1
          ? tie
          : `${leaders[0]} led with ${most} of ${cast.length}`;
    return `${stage === "jury" ? "Jury" : "Finale"}: ${outcome}.`;
  }
  const leavers = left.map(({ name, why }) =>
    why === "most_votes" ? `${name} left with ${most}` : `${name} left after a second self-vote in a row`,
  );
  return `Round ${stage}: ${[...(leaders.length > 1 ? [`${tie}, so the vote ejected nobody`] : []), ...leavers].join("; ")}.`;
}

function explainEnding({ ending, winners }: Recount): string {
  const names = inWords(winners);
  switch (ending) {
    case "no_survivor":
      return "Nobody survived, so the game is void.";
    case "last_survivor":
      return `${names} wins as the last survivor.`;
    case "finale":
      return `${names} wins the finale.`;
    case "jury":
      return `${names} wins the jury's vote.`;
    case "fewest_votes":
      return `The jury did not decide, so ${names} wins with the fewest ejection votes.`;
    case "split":
      return `The jury did not decide and the ejection votes are level, so ${names} win together.`;
  }
}
