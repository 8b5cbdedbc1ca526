const format = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });

export const median = (values: number[]): number => percentile(values, 0.5);

export const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;

export function figure(name: string, value: number, unit = ""): void {
  console.log(`  ${name.padEnd(52)}${format(value).padStart(9)} ${unit}`.trimEnd());
}

/** A figure with a target. One that is missed fails the run. */
export function target(name: string, value: number, unit: string, bound: "at most" | "at least", limit: number): void {
  const met = bound === "at most" ? value <= limit : value >= limit;
  figure(name, value, `${unit.padEnd(6)} ${met ? "meets" : "MISSES"} ${bound} ${format(limit)}`);
  if (!met) process.exitCode = 1;
}

const ROUNDS = 3;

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
