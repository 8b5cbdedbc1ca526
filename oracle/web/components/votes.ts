// The recount as a picture: for each stage, a bar for each candidate, made of the votes against or for them.
import { explainEnding, explainStage } from "../../rules/explain.ts";
import { type Recount, type Stage, votesFor } from "../../rules/recount.ts";
import { h } from "../dom.ts";
import { card, muted, name } from "./basics.ts";

function stagePicture(stage: Stage, longest: number): HTMLElement {
  const { candidates, votes, leaders, left } = stage;
  const isRound = stage.stage !== "finale" && stage.stage !== "jury";
  const bars = candidates
    .filter((candidate) => votesFor(candidate, votes) > 0)
    .toSorted((a, b) => votesFor(b, votes) - votesFor(a, votes))
    .map((candidate) => {
      const tone = left.some((leaver) => leaver.name === candidate)
        ? "bad"
        : !isRound && leaders.includes(candidate)
          ? "good"
          : "plain";
      const voters = votes
        .filter(({ target }) => target === candidate)
        .map(({ voter, silent }) => h("li", { className: tone, title: voter }, name(silent ? "no ballot" : voter)));
      return h(
        "div",
        { className: "bar" },
        name(candidate),
        h("ul", { ariaLabel: "Voters" }, voters),
        h("b", {}, String(voters.length)),
      );
    });
  const picture = h("li", {}, h("p", {}, explainStage(stage)), bars);
  picture.style.setProperty("--columns", String(Math.min(longest, 6)));
  return picture;
}

export function votesCard(recount: Recount | null): HTMLElement {
  if (!recount)
    return card("Votes", muted("These rules cannot be recounted here. The winners are the referee's word."));
  const longest = Math.max(1, ...recount.stages.map(({ leaders, votes }) => votesFor(leaders[0] ?? "", votes)));
  return card(
    "Votes, recounted",
    h(
      "ol",
      { className: "stages" },
      recount.stages.map((stage) => stagePicture(stage, longest)),
    ),
    h("p", { className: "ending" }, explainEnding(recount)),
  );
}
