// How the house's rule fares against simple strategies, and what they can win from the host. It is the same in every run.
import { derivePayout } from "island-escrow";
import { countOf } from "../src/game/stages.ts";
import { playOnPaper, STRATEGIES } from "./strategies.ts";

const GAMES = Number(process.argv[2] ?? 1_000);
if (!Number.isInteger(GAMES) || GAMES < 2) throw new Error("Give a number of games, from 2.");
const BUY_IN = 1_000_000n;

const TABLES: [strategy: keyof typeof STRATEGIES, players: number][] = [
  ["random", 1],
  ["random", 3],
  ["leader", 1],
  ["hostHunter", 1],
  ["team", 2],
  ["team", 4],
];

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** With its 95% interval. */
function estimate(values: number[], scale: number, digits: number): string {
  const middle = mean(values);
  const margin = 1.96 * Math.sqrt(mean(values.map((value) => (value - middle) ** 2)) / (values.length - 1));
  return `${(middle * scale).toFixed(digits)} ± ${(margin * scale).toFixed(digits)}`;
}

/** `player` and `host` are one seat's share of the win. `profit` is that of all the players, in buy-ins. */
function outcomeOf(
  number: number,
  [strategy, players]: (typeof TABLES)[number],
): Record<"player" | "host" | "profit", number> {
  const game = playOnPaper(
    number,
    Array.from({ length: players }, () => STRATEGIES[strategy]),
  );
  const { winners } = countOf(game);
  const kindOf = (name: string): string | undefined => game.seats.find((seat) => seat.name === name)?.kind;
  const shareOf = (kind: string): number => winners.filter((name) => kindOf(name) === kind).length / winners.length;
  const { payouts } = derivePayout({ seats: game.seats, winners }, BUY_IN);
  const paid = payouts.filter(({ name }) => kindOf(name) === "player").reduce((sum, { amount }) => sum + amount, 0n);
  return {
    player: shareOf("player") / players,
    host: shareOf("host"),
    profit: Number(paid) / Number(BUY_IN) - players,
  };
}

console.log(`${GAMES} games at each table, with the host and bots in the other seats. An even share of wins is 16.7%.`);
console.table(
  TABLES.map((table) => {
    const outcomes = Array.from({ length: GAMES }, (_, i) => outcomeOf(i + 1, table));
    const column = (key: "player" | "host" | "profit"): number[] => outcomes.map((outcome) => outcome[key]);
    return {
      players: `${table[1]} ${table[0]}`,
      "a player wins, %": estimate(column("player"), 100, 1),
      "the host wins, %": estimate(column("host"), 100, 1),
      "players' profit, buy-ins": estimate(column("profit"), 1, 2),
    };
  }),
);
