// Derives the query API from the subgraph's schema, under the names that graph-node gives it.
import { readFileSync } from "node:fs";
import {
  assertInputType,
  assertObjectType,
  extendSchema,
  getDirectiveValues,
  getNamedType,
  getNullableType,
  GraphQLBoolean,
  type GraphQLDirective,
  GraphQLEnumType,
  type GraphQLField,
  type GraphQLFieldConfig,
  GraphQLID,
  type GraphQLInputFieldConfig,
  GraphQLInputObjectType,
  GraphQLInt,
  GraphQLList,
  GraphQLNonNull,
  GraphQLObjectType,
  GraphQLSchema,
  GraphQLString,
  isEnumType,
  isListType,
  isNonNullType,
  isObjectType,
  parse,
} from "graphql";
import type { Condition } from "../../store/entities.ts";
import { BigIntScalar, BytesScalar } from "./scalars.ts";

/** How a field reaches entities. Below the root, they are those whose `child` field equals the parent's `parent`. */
export interface Relation {
  entity: string;
  many: boolean;
  join?: { parent: string; child: string };
}

/** What a key of a `where` means. */
export interface Filter {
  field: string;
  operator: Exclude<Condition["operator"], "is null" | "is not null">;
}

export const DEFAULT_FIRST = 100;

const MATCHES = { "": "in", _not: "not in", _in: "in", _not_in: "not in" } as const;
const RANGES = { _gt: ">", _gte: ">=", _lt: "<", _lte: "<=" } as const;

const BUILT_INS = `
  directive @entity(immutable: Boolean) on OBJECT
  directive @derivedFrom(field: String!) on FIELD_DEFINITION

  type _Block_ { number: Int!, hash: Bytes, timestamp: Int }
  "How far the index has come."
  type _Meta_ { block: _Block_!, hasIndexingErrors: Boolean! }
`;

/** What the oracle serves beside the subgraph's schema: a subgraph sees only the chain. */
const ORACLES_OWN = `
  "A total that is worked out for each answer, and so cannot be filtered or ordered by."
  directive @computed on FIELD_DEFINITION

  "What a referee says of a game. It decides nothing about money. Only the oracle serves it."
  type Announcement @entity {
    "The game id, in decimal."
    id: ID!
    "Null until the game is opened on chain."
    game: Game
    revision: BigInt!
    title: String!
    description: String!
    rulesUrl: String!
    joinUrl: String!
    seatsTaken: BigInt!
    seatsFree: BigInt!
    "The next deadline, or 0 for none."
    deadline: BigInt!
    deadlineLabel: String!
    transcriptUrl: String!
  }

  extend type Game {
    "Only the oracle serves it."
    announcement: Announcement @derivedFrom(field: "game")
  }

  extend type Deposit {
    "All that the wallet has paid into the game. Only the oracle serves this and the four after it."
    paid: BigInt! @computed
    won: BigInt! @computed
    refunded: BigInt! @computed
    "The part of won and refunded that waits to be claimed."
    credit: BigInt! @computed
    "What the wallet can take back now."
    refundable: BigInt! @computed
  }
`;

const OrderDirection = new GraphQLEnumType({ name: "OrderDirection", values: { asc: {}, desc: {} } });

type Field = GraphQLField<unknown, unknown>;
type FieldConfig = GraphQLFieldConfig<unknown, unknown>;

const isComputed = ({ astNode }: Field): boolean =>
  astNode?.directives?.some(({ name }) => name.value === "computed") ?? false;

/** No index has it, so nothing is filtered or ordered by it. */
const isFreeText = ({ type }: Field): boolean => getNamedType(type) === GraphQLString;

function filtersOn(field: Field): [string, GraphQLInputFieldConfig][] {
  const named = getNamedType(field.type);
  const type = isObjectType(named) ? GraphQLString : assertInputType(named);
  const operators = isEnumType(type) || type === GraphQLBoolean ? MATCHES : { ...MATCHES, ...RANGES };
  return Object.entries(operators).map(([suffix, operator]) => [
    field.name + suffix,
    {
      type: suffix.endsWith("_in") ? new GraphQLList(new GraphQLNonNull(type)) : type,
      extensions: { filter: { field: field.name, operator } satisfies Filter },
    },
  ]);
}

function listOf(type: GraphQLObjectType, stored: Field[]): FieldConfig {
  const values = Object.fromEntries(stored.map(({ name }) => [name, {}]));
  const fields = Object.fromEntries(stored.flatMap(filtersOn));
  return {
    type: new GraphQLNonNull(new GraphQLList(new GraphQLNonNull(type))),
    args: {
      skip: { type: GraphQLInt, defaultValue: 0 },
      first: { type: GraphQLInt, defaultValue: DEFAULT_FIRST },
      orderBy: { type: new GraphQLEnumType({ name: `${type.name}_orderBy`, values }) },
      orderDirection: { type: OrderDirection },
      where: { type: new GraphQLInputObjectType({ name: `${type.name}_filter`, fields }) },
    },
  };
}

const reaching = (relation: Relation, field: FieldConfig): FieldConfig => ({ ...field, extensions: { relation } });

function deriveSchema(source: string): GraphQLSchema {
  const model = extendSchema(
    new GraphQLSchema({ types: [BigIntScalar, BytesScalar] }),
    parse(BUILT_INS + source + ORACLES_OWN),
  );
  const derivedFrom = ({ astNode }: Field): string | undefined =>
    getDirectiveValues(model.getDirective("derivedFrom") as GraphQLDirective, astNode ?? {})?.field as string;

  const entities = new Map<string, { type: GraphQLObjectType; list: FieldConfig }>();

  function expose(field: Field): FieldConfig {
    const { description } = field;
    const entity = getNamedType(field.type).name;
    const target = entities.get(entity);
    if (!target) return { type: field.type, description, extensions: { isComputed: isComputed(field) } };
    const child = derivedFrom(field);
    const join = child ? { parent: "id", child } : { parent: field.name, child: "id" };
    const isList = isListType(getNullableType(field.type));
    if (isList) return reaching({ entity, many: true, join }, { ...target.list, description });
    const type = isNonNullType(field.type) ? new GraphQLNonNull(target.type) : target.type;
    return reaching({ entity, many: false, join }, { type, description });
  }

  const roots: Record<string, FieldConfig> = {};
  for (const declared of Object.values(model.getTypeMap()).filter(isObjectType)) {
    if (!declared.astNode?.directives?.some(({ name }) => name.value === "entity")) continue;
    const { name: entity, description } = declared;
    const fields = Object.values(declared.getFields());
    const type = new GraphQLObjectType({
      name: entity,
      description,
      fields: () => Object.fromEntries(fields.map((field) => [field.name, expose(field)])),
    });
    const stored = fields.filter((field) => !derivedFrom(field) && !isComputed(field) && !isFreeText(field));
    const list = listOf(type, stored);
    entities.set(entity, { type, list });

    const singular = entity.charAt(0).toLowerCase() + entity.slice(1);
    roots[singular] = reaching(
      { entity, many: false },
      { type, args: { id: { type: new GraphQLNonNull(GraphQLID) } } },
    );
    roots[`${singular}s`] = reaching({ entity, many: true }, list);
  }
  roots._meta = { type: assertObjectType(model.getType("_Meta_")) };
  return new GraphQLSchema({ query: new GraphQLObjectType({ name: "Query", fields: roots }) });
}

export const SCHEMA = deriveSchema(
  readFileSync(new URL("subgraph/schema.graphql", import.meta.resolve("island-escrow/package.json")), "utf8"),
);
