// The recount as a picture: for each stage, a bar for each candidate, made of the votes against or for them.
import type { Candidate, TalliedStage, Tally } from "../../rules/rule-set.ts";
import { h } from "../dom.ts";
import { card, muted, name } from "./basics.ts";

const TONES: Record<Candidate["fate"], string> = { leads: "good", leaves: "bad", stays: "plain" };

function bar(candidate: Candidate): HTMLElement {
  const voters = candidate.voters.map((voter) =>
    h("li", { className: TONES[candidate.fate], title: voter.name }, name(voter.silent ? "no ballot" : voter.name)),
  );
  return h(
    "div",
    { className: "bar" },
    name(candidate.name),
    h("ul", { ariaLabel: "Voters" }, voters),
    h("b", {}, String(voters.length)),
  );
}

function stagePicture({ summary, candidates }: TalliedStage, longest: number): HTMLElement {
  const bars = candidates
    .filter(({ voters }) => voters.length > 0)
    .toSorted((a, b) => b.voters.length - a.voters.length)
    .map(bar);
  const picture = h("li", {}, h("p", {}, summary), bars);
  picture.style.setProperty("--columns", String(Math.min(longest, 6)));
  return picture;
}

export function votesCard(tally: Tally | null): HTMLElement {
  if (!tally) return card("Votes", muted("These rules cannot be recounted here. The winners are the referee's word."));
  const candidates = tally.stages.flatMap((stage) => stage.candidates);
  const longest = Math.max(1, ...candidates.map(({ voters }) => voters.length));
  return card(
    "Votes, recounted",
    h(
      "ol",
      { className: "stages" },
      tally.stages.map((stage) => stagePicture(stage, longest)),
    ),
    h("p", { className: "ending" }, tally.conclusion),
  );
}
