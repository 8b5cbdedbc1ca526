// Two databases that differ only in how many finished games they hold.
import { join } from "node:path";
import { sized } from "../size.ts";
import { grow, type Grown, tempFolder } from "./fixture.ts";

export const [FEW, MANY] = sized<[number, number]>([1_000, 100_000], [100, 1_000]);
export const MOST_MEGABYTES = 300;

export type Pair<Value> = [small: Value, large: Value];

export const both = <From, To>(pair: Pair<From>, map: (one: From) => Promise<To>): Promise<Pair<To>> =>
  Promise.all([map(pair[0]), map(pair[1])]);

const newSqliteFile = (): Promise<string> => Promise.resolve(join(tempFolder(), "oracle.sqlite"));

export async function growBoth(newDatabase: () => Promise<string>): Promise<Pair<Grown>> {
  const few = await grow(await newDatabase(), FEW);
  return [few, await grow(await newDatabase(), MANY)];
}

let onSqlite: Promise<Pair<Grown>> | undefined;

/** Two parts read these. They are made once, and their nodes run until the benchmark ends. */
export const grownOnSqlite = (): Promise<Pair<Grown>> => (onSqlite ??= growBoth(newSqliteFile));
