// A recount in plain sentences: who left in each round and why, and which rule decided the end.
import { inWords } from "../protocol/text.ts";
import { type Recount, type Stage, votesFor } from "./recount.ts";

const votes = (count: number): string => `${count} vote${count === 1 ? "" : "s"}`;

export function explainStage({ stage, votes: cast, leaders, left }: Stage): string {
  const most = votes(votesFor(leaders[0] ?? "", cast));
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

export function explainEnding({ ending, winners }: Recount): string {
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

export const explainRecount = (recount: Recount): string[] => [
  ...recount.stages.map(explainStage),
  explainEnding(recount),
];
