// The rules of a second game, as a module would export them: one vote, and the most hands win.
export const SHOW_OF_HANDS = {
  label: "hands-v1",
  tally({ seats, ballots }) {
    const votersOf = (name) =>
      ballots.filter(({ stage, target }) => stage === "hands" && target === name).map(({ voter }) => voter);
    const names = seats.map(({ name }) => name);
    const most = Math.max(...names.map((name) => votersOf(name).length));
    const winners = names.filter((name) => votersOf(name).length === most);
    const candidates = names.map((name) => ({
      name,
      voters: votersOf(name).map((voter) => ({ name: voter, silent: false })),
      fate: winners.includes(name) ? "leads" : "stays",
    }));
    return {
      winners,
      dropped: ballots.filter(({ stage }) => stage !== "hands").map((ballot) => ({ ballot, why: "only hands count" })),
      stages: [{ name: "the show of hands", summary: `The most hands were ${most}.`, candidates }],
      conclusion: `${winners.join(" and ")} had them.`,
    };
  },
};
