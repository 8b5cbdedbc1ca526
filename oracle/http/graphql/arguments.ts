// A field's arguments into a query for the store.
import { assertInputObjectType, type GraphQLField } from "graphql";
import type { Condition, EntityQuery, Value } from "../../store/entities.ts";
import { QUERY_LIMITS, refusal } from "./limits.ts";
import { DEFAULT_FIRST, type Filter, type Relation } from "./schema.ts";

type Given = Value | Value[] | null;

export interface Arguments {
  id?: string;
  where?: Record<string, Given> | null;
  orderBy?: string | null;
  orderDirection?: "asc" | "desc" | null;
  first?: number | null;
  skip?: number | null;
}

export function queryOf(field: GraphQLField<unknown, unknown>, relation: Relation, args: Arguments): EntityQuery {
  const where = Object.entries(args.where ?? {}).map(([key, given]) => conditionOf(field, key, given));
  if (args.id !== undefined) where.push({ field: "id", operator: "in", values: [toId(args.id)] });
  return {
    entity: relation.entity,
    where,
    orderBy: args.orderBy ?? "id",
    // As on graph-node, a direction counts only beside an `orderBy`.
    descending: Boolean(args.orderBy) && args.orderDirection === "desc",
    first: relation.many ? inRange("first", args.first ?? DEFAULT_FIRST, 1) : 1,
    skip: inRange("skip", args.skip ?? 0, 0),
  };
}

function inRange(name: "first" | "skip", value: number, least: number): number {
  const most = QUERY_LIMITS[name];
  if (value >= least && value <= most) return value;
  throw refusal(
    value < least ? "invalid_query" : "too_many_rows",
    `\`${name}\` must be from ${least} to ${most}, not ${value}. To read on, filter by \`id_gt\`.`,
  );
}

function conditionOf({ args }: GraphQLField<unknown, unknown>, key: string, given: Given): Condition {
  const input = assertInputObjectType(args.find(({ name }) => name === "where")?.type).getFields()[key];
  const { field, operator } = input?.extensions.filter as Filter;
  const matches = operator === "in" || operator === "not in";

  if (given === null) {
    if (!matches || key.endsWith("_in")) throw refusal("invalid_query", `\`${key}\` cannot be null.`);
    return { field, operator: operator === "in" ? "is null" : "is not null" };
  }
  // The only filters of these types are on an id or a reference.
  const takesIds = /\b(ID|String)\b/.test(String(input?.type));
  const values = [given].flat().map((value) => (takesIds ? toId(String(value)) : value));
  return matches ? { field, operator, values } : { field, operator, value: values[0] as Value };
}

/** Ids are lower case, so that an address in one matches in any case. */
function toId(text: string): string {
  if (text.includes("\0")) throw refusal("invalid_query", "An id cannot hold a NUL character.");
  return text.toLowerCase();
}
