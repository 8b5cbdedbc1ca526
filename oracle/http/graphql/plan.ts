// An operation and its variables into the reads that answer it, refused if they could come to too much.
import {
  assertObjectType,
  type FieldNode,
  getArgumentValues,
  getNamedType,
  type GraphQLObjectType,
  type OperationDefinitionNode,
} from "graphql";
import { type EntityQuery, scans } from "../../store/entities.ts";
import { queryOf } from "./arguments.ts";
import { QUERY_LIMITS, QUICK_LIMITS, refusal } from "./limits.ts";
import { type Relation, SCHEMA } from "./schema.ts";
import { type Scope, type Selected, selectedBelow } from "./selections.ts";
import { countIntrospection } from "./introspection.ts";

/** What a query asks of an object. */
export interface Shape {
  selected: Selected;
  /** Those of the selected fields that read entities. */
  below: Read[];
}

/** A field that reads entities. It is read once, for all of its parents together. */
export interface Read extends Shape {
  /** Its alias, or else its name. */
  key: string;
  relation: Relation;
  query: EntityQuery;
  /** Whether it asks for a total of a deposit's wallet, which takes further queries. */
  wantsTakings: boolean;
}

const EXCESSES = {
  reads: ["too_wide", "is too wide: more than # of its fields read entities. Split it"],
  scans: ["too_wide", "is too wide: more than # of its lists search a whole table. Split it"],
  filterValues: ["too_wide", "is too wide: its filters hold more than # values. Split it"],
  rows: ["too_many_rows", "could return more than # rows, since nested lists multiply. Lower a `first`"],
  values: ["too_many_rows", "could return more than # values, rows times fields. Lower a `first`"],
} as const;

export interface Plan {
  shape: Shape;
  isQuick: boolean;
}

export function planReads(operation: OperationDefinitionNode, scope: Scope): Plan {
  const spent = { reads: 0, scans: 0, filterValues: 0, rows: 0, values: 0 };

  function spend(what: keyof typeof spent, amount: number): void {
    spent[what] += amount;
    if (spent[what] <= QUERY_LIMITS[what]) return;
    const [code, excess] = EXCESSES[what];
    throw refusal(code, `The query ${excess.replace("#", String(QUERY_LIMITS[what]))}.`);
  }

  function plan(type: GraphQLObjectType, selected: Selected, parents: number): Read[] {
    spend("values", parents * selected.size);
    return [...selected].flatMap(([key, nodes]) => {
      const node = nodes[0] as FieldNode;
      const field = type.getFields()[node.name.value];
      const relation = field?.extensions.relation as Relation | undefined;
      if (!field || !relation) return [];

      const query = queryOf(field, relation, getArgumentValues(field, node, scope.variables));
      const rows = parents * query.first;
      spend("reads", 1);
      if (!relation.join && scans(query)) spend("scans", 1);
      spend("rows", rows);
      for (const condition of query.where) spend("filterValues", "values" in condition ? condition.values.length : 1);

      const entity = assertObjectType(getNamedType(field.type));
      const inner = selectedBelow(nodes, scope);
      const wantsTakings = [...inner.values()].some(
        ([one]) => entity.getFields()[one?.name.value ?? ""]?.extensions.isComputed,
      );
      // Each of those rows has its game and that game's payouts read too.
      if (wantsTakings) spend("rows", 2 * rows);
      return [{ key, relation, query, wantsTakings, selected: inner, below: plan(entity, inner, rows) }];
    });
  }

  const root = assertObjectType(SCHEMA.getQueryType());
  const selected = selectedBelow([operation], scope);
  const shape = { selected, below: plan(root, selected, 1) };
  const introspects = countIntrospection(selected, scope) > 0;
  const isSmall = (Object.keys(spent) as (keyof typeof spent)[]).every((what) => spent[what] <= QUICK_LIMITS[what]);
  return { shape, isQuick: isSmall && !introspects };
}
