// The rule set of match.ts, for ISLAND_RULE_SETS. The transcript is JSON, as in {"scores": {"ash": 31, "elm": 12}}.
// The top three share the prize, and so does whoever is level with the third.
/* global TextDecoder */
const PLACES = 3;

/** @type {import("../../oracle/client/index.ts").RuleSet} */
export default {
  label: "example-match-v1",
  replay({ result, transcript }) {
    const scores = new Map(Object.entries(JSON.parse(new TextDecoder().decode(transcript)).scores));
    const names = result.seats.map(({ name }) => name);
    const ranking = names.toSorted((a, b) => scores.get(b) - scores.get(a));
    const lowestWinning = Math.min(...ranking.slice(0, PLACES).map((name) => scores.get(name)));
    const winners = ranking.filter((name) => scores.get(name) >= lowestWinning);
    return {
      winners,
      summary: `The best scores are ${winners.map((name) => `${name} ${scores.get(name)}`).join(", ")}.`,
      faults: names.filter((name) => !Number.isFinite(scores.get(name))).map((name) => `${name} has no score.`),
    };
  },
};
