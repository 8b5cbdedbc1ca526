// graphql-js answers questions about the schema with resolvers of its own, and without a pause. So they are counted first.
import {
  type FieldNode,
  getArgumentValues,
  getNamedType,
  type GraphQLField,
  type GraphQLResolveInfo,
  isObjectType,
  SchemaMetaFieldDef,
  TypeMetaFieldDef,
} from "graphql";
import { QUERY_LIMITS, refusal } from "./limits.ts";
import { SCHEMA } from "./schema.ts";
import { type Scope, type Selected, selectedBelow } from "./selections.ts";

const INTROSPECTION = [SchemaMetaFieldDef, TypeMetaFieldDef];

/** Counts the values that a query asks about the schema itself, and refuses it as soon as they are too many. */
export function countIntrospection(atRoot: Selected, scope: Scope): number {
  const most = QUERY_LIMITS.introspectedValues;
  // Introspection's resolvers read nothing else of it.
  const info = { schema: SCHEMA } as GraphQLResolveInfo;
  let values = 0;

  function count(fields: GraphQLField<unknown, unknown>[], selected: Selected, parents: unknown[]): void {
    for (const nodes of selected.values()) {
      const node = nodes[0] as FieldNode;
      const field = fields.find(({ name }) => name === node.name.value);
      const type = getNamedType(field?.type);
      if (!field || !isObjectType(type)) continue;

      const args = getArgumentValues(field, node, scope.variables);
      const children = parents.flatMap((parent) => field.resolve?.(parent, args, undefined, info) ?? []);
      const inner = selectedBelow(nodes, scope);
      values += children.length * inner.size;
      if (values > most) throw refusal("too_large", `The query asks for more than ${most} values about the schema.`);
      count(Object.values(type.getFields()), inner, children);
    }
  }

  count(INTROSPECTION, atRoot, [null]);
  return values;
}
