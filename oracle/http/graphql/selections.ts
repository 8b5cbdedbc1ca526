// Which fields a query asks of one object, once its fragments are spread and `@skip` and `@include` are applied.
import {
  type FieldNode,
  getDirectiveValues,
  GraphQLIncludeDirective,
  GraphQLSkipDirective,
  Kind,
  type SelectionNode,
  type SelectionSetNode,
} from "graphql";
import type { Checked } from "./document.ts";

export interface Scope {
  fragments: Checked["fragments"];
  variables: Record<string, unknown>;
}

/** Fields by their key in the answer: the alias, or else the name. Those that share a key are answered as one. */
export type Selected = Map<string, FieldNode[]>;

/**
 * The fields selected directly below `parents`, in a valid document. The schema has no interface and no union, so
 * validation has already shown that each fragment applies where it is spread.
 */
export function selectedBelow(parents: { selectionSet?: SelectionSetNode | undefined }[], scope: Scope): Selected {
  const fields = parents.flatMap(({ selectionSet }) => fieldsIn(selectionSet, scope));
  return Map.groupBy(fields, ({ alias, name }) => (alias ?? name).value);
}

function fieldsIn(set: SelectionSetNode | undefined, scope: Scope): FieldNode[] {
  const included = set?.selections.filter((node) => isIncluded(node, scope)) ?? [];
  return included.flatMap((node) => {
    if (node.kind === Kind.FIELD) return node;
    const fragment = node.kind === Kind.INLINE_FRAGMENT ? node : scope.fragments[node.name.value];
    return fieldsIn(fragment?.selectionSet, scope);
  });
}

function isIncluded(node: SelectionNode, { variables }: Scope): boolean {
  if (getDirectiveValues(GraphQLSkipDirective, node, variables)?.if === true) return false;
  return getDirectiveValues(GraphQLIncludeDirective, node, variables)?.if !== false;
}
