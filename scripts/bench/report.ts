import { sized } from "./size.ts";

/** Three digits, and a unit. */
export function figure(value: number, unit = ""): string {
  const number = value.toLocaleString("en", { maximumSignificantDigits: 3 });
  return ["", "×", "%"].includes(unit) ? number + unit : `${number} ${unit}`;
}

export const median = (values: number[]): number => percentile(values, 0.5);

export const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;

function judged(cell: string, isMet: boolean): string {
  if (!isMet) process.exitCode = 1;
  return isMet ? cell : `**${cell}, missed**`;
}

/** A figure with a target. One that is missed is marked, and fails the run. */
export const atMost = (limit: number, value: number, unit = ""): string => judged(figure(value, unit), value <= limit);
export const atLeast = (limit: number, value: number, unit = ""): string => judged(figure(value, unit), value >= limit);

/** Prints one of the tables of docs/performance.md. All else goes to standard error. */
export function printTable(columns: string[], rows: string[][]): void {
  const lines = [columns, columns.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`${lines.join("\n")}\n`);
}

const ROUNDS = sized(3, 1);

export async function inRounds<Value>(measure: () => Promise<Value>): Promise<Value[]> {
  const values: Value[] = [];
  while (values.length < ROUNDS) values.push(await measure());
  return values;
}

export function mediansOf<Name extends string>(rounds: Record<Name, number>[]): Record<Name, number> {
  const names = Object.keys(rounds[0] ?? {}) as Name[];
  return Object.fromEntries(names.map((name) => [name, median(rounds.map((round) => round[name]))])) as Record<
    Name,
    number
  >;
}
