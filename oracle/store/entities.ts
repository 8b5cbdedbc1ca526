// Reads the subgraph's entities from the projections, filtered and ordered as graph-node does it.
import { type RawBuilder, sql } from "kysely";
import type { Address } from "viem";
import type { Deposit } from "../games/ledger.ts";
import type { Cursor } from "./cursor.ts";
import { among, type Column, type Source, SOURCES } from "./entities-columns.ts";
import { inChunks } from "./rows.ts";
import type { Db } from "./schema.ts";
import { readTakings } from "./takings.ts";

export type Value = string | bigint | boolean;

export type Condition = { field: string } & (
  | { operator: "in" | "not in"; values: Value[] }
  | { operator: "<" | "<=" | ">" | ">="; value: Value }
  | { operator: "is null" | "is not null" }
);

export interface EntityQuery {
  entity: string;
  where: Condition[];
  orderBy: string;
  descending: boolean;
  first: number;
  skip: number;
}

/** By field. A reference holds the other entity's id, and a boolean is 0 or 1. */
export type Entity = Record<string, string | number | null>;

export interface Snapshot {
  db: Db;
  cursor: Cursor;
  escrow: Address;
  collation: string;
}

/** Always true. Without it, SQLite would rather sort a whole table than break the ties in its index of serials. */
const ANY_SERIAL: Condition = { field: "serial", operator: ">=", value: 0n };

export async function findEntities(snapshot: Snapshot, query: EntityQuery): Promise<Entity[]> {
  const where = query.orderBy === "serial" ? [...query.where, ANY_SERIAL] : query.where;
  const { fields, rows, order } = clausesOf(snapshot, { ...query, where });
  // SQLite plans a statement anew for each limit that is a parameter.
  const found = sql<Entity>`select ${fields} from ${rows} order by ${order} limit ${sql.lit(query.first)} offset ${query.skip}`;
  return (await found.execute(snapshot.db)).rows;
}

/** Runs the query for all of `keys` at once: `first` and `skip` count among the entities that share a `field`. */
export function findEntitiesBy(
  snapshot: Snapshot,
  query: EntityQuery,
  field: string,
  keys: string[],
): Promise<Entity[]> {
  const key = sql.raw(columnOf(query.entity, field).value);
  return inChunks(keys, async (values) => {
    const where: Condition[] = [{ field, operator: "in", values }, ...query.where];
    const { fields, rows, order } = clausesOf(snapshot, { ...query, where });
    const found =
      field === "id"
        ? sql<Entity>`select ${fields} from ${rows}`
        : sql<Entity>`select * from (
            select ${fields}, row_number() over (partition by ${key} order by ${order}) as place from ${rows}
          ) as ranked where place > ${query.skip} and place <= ${query.skip + query.first} order by place`;
    return (await found.execute(snapshot.db)).rows;
  });
}

/** Adds to each Deposit what its wallet has put into the game, and had out of it. */
export async function withTakings({ db, cursor }: Snapshot, entities: Entity[]): Promise<Record<string, unknown>[]> {
  const deposits = entities.map(({ game, wallet, amount, status }) => ({
    gameId: BigInt(game as string),
    wallet: wallet as Address,
    amount: BigInt(amount as string),
    status: (status as string).toLowerCase() as Deposit["status"],
  }));
  const takings = await readTakings(db, deposits, cursor.head.timestamp);
  return entities.map((entity, i) => ({ ...entity, ...takings[i] }));
}

/** Whether `findEntities` may have to go through a whole table, however few rows it returns. */
export function scans({ entity, where }: EntityQuery): boolean {
  return !where.some(({ field, operator }) => operator === "in" && sourceOf(entity).keys.includes(field));
}

function sourceOf(entity: string): Source {
  const source = SOURCES[entity];
  if (!source) throw new Error(`The store has no entity ${entity}.`);
  return source;
}

function columnOf(entity: string, field: string): Column {
  const column = sourceOf(entity).columns[field];
  if (!column) throw new Error(`The store has no field ${entity}.${field}.`);
  return column;
}

function clausesOf(
  { cursor, escrow, collation }: Snapshot,
  query: EntityQuery,
): Record<"fields" | "rows" | "order", RawBuilder<unknown>> {
  const { entity, where } = query;
  const conditions = where.map((condition) => conditionOn(columnOf(entity, condition.field), condition, collation));
  const from = narrowedSource(query) ?? sourceOf(entity).from(cursor, escrow);
  const rows = sql`${from} where ${conditions.length > 0 ? sql.join(conditions, sql` and `) : sql`true`}`;

  const key = `${entity} ${query.orderBy} ${query.descending} ${collation}`;
  const shape = shapes.get(key) ?? shapeOf(query, collation);
  shapes.set(key, shape);
  return { ...shape, rows };
}

function narrowedSource({ entity, where }: EntityQuery): RawBuilder<unknown> | undefined {
  const wantsTrue = (condition: Condition): boolean =>
    (condition.operator === "in" && !condition.values.includes(false)) ||
    (condition.operator === "not in" && condition.values.includes(false));
  return where.filter(wantsTrue).flatMap(({ field }) => columnOf(entity, field).whereTrue ?? [])[0];
}

type Shape = Record<"fields" | "order", RawBuilder<unknown>>;

/** The schema allows only so many, and writing one costs more than running a point query. */
const shapes = new Map<string, Shape>();

function shapeOf({ entity, orderBy, descending }: EntityQuery, collation: string): Shape {
  const fields = Object.entries(sourceOf(entity).columns).map(([field, { value }]) => `${value} as "${field}"`);
  // Ties fall to the id, in the same direction, and null is the greatest value.
  const order = [...new Set([orderBy, "id"])].flatMap((field) => {
    const column = columnOf(entity, field);
    const nulls = !column.canBeNull ? "" : descending ? " nulls first" : " nulls last";
    const keys = column.parts?.map((key) => `${key} collate ${collation}`) ?? [comparable(column, collation)];
    return keys.map((key) => `${key} ${descending ? "desc" : "asc"}${nulls}`);
  });
  return { fields: sql.raw(fields.join(", ")), order: sql.raw(order.join(", ")) };
}

/** As many as 2^256 has. */
const DIGITS = 78;

/** The expression that orders a column's values. An index has that of a game's number, in these very words. */
function comparable({ value, type }: Column, collation: string): string {
  if (type === "integer") return value;
  const padded = `substr('${"0".repeat(DIGITS)}' || ${value}, length(${value}) + 1)`;
  return `(${type === "decimal" ? padded : value}) collate ${collation}`;
}

function conditionOn(column: Column, condition: Condition, collation: string): RawBuilder<unknown> {
  const value = sql.raw(`(${column.value})`);
  switch (condition.operator) {
    case "is null":
    case "is not null":
      return sql`${value} ${sql.raw(condition.operator)}`;
    case "in":
      return isAnyOf(column, condition.values);
    case "not in":
      return sql`${value} is not null and not (${isAnyOf(column, condition.values)})`;
    default: {
      const key = sql.raw(comparable(column, collation));
      const inRange = sql`${key} ${sql.raw(condition.operator)} ${boundOf(column, condition.value)}`;
      if (!column.parts) return inRange;
      // This follows from the range, and is there for the index.
      const lead = sql.raw(`${column.parts[0]} collate ${collation}`);
      const id = String(condition.value);
      const isLower = condition.operator.startsWith(">");
      return sql`${inRange} and ${isLower ? sql`${lead} >= ${id.replace(/\D.*/s, "")}` : sql`${lead} <= ${id}`}`;
    }
  }
}

function isAnyOf(column: Column, values: Value[]): RawBuilder<unknown> {
  if (column.isAnyOf) return column.isAnyOf(values.map(String));
  return among(column.value, column.type === "integer" ? values.map(toInteger) : values.map(String));
}

/** What `comparable` gives for a value of the user's. A number that no column could hold is below or above them all. */
function boundOf({ type }: Column, value: Value): string | number {
  if (type === "integer") return toInteger(value);
  const text = String(value);
  if (type === "text") return text;
  if (text.startsWith("-")) return "";
  return text.length > DIGITS ? "9".repeat(DIGITS) : text.padStart(DIGITS, "0");
}

/** Every stored integer is from 0 to 2^53 - 1, so a value outside compares as the nearest one outside does. */
const toInteger = (value: Value): number => Math.min(Math.max(Number(value), -1), 2 ** 53);
