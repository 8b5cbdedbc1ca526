// A query's text into a document that is small and valid. Nothing here depends on variables or on the index.
import {
  type DocumentNode,
  type FragmentDefinitionNode,
  type GraphQLError,
  Kind,
  parse,
  type SelectionSetNode,
  validate,
} from "graphql";
import { LRUCache } from "lru-cache";
import { QUERY_LIMITS, refusal } from "./limits.ts";
import { SCHEMA } from "./schema.ts";

export interface Checked {
  document: DocumentNode;
  fragments: Record<string, FragmentDefinitionNode>;
  errors: readonly GraphQLError[];
}

/** A longer query is not kept, so that the cache stays small. */
const LONGEST_CACHED = 4_096;
const cache = new LRUCache<string, Checked>({
  max: 200,
  // A document takes about a hundred times the memory of its text.
  maxSize: 32 * LONGEST_CACHED,
  sizeCalculation: (_, text) => text.length,
});
/** A longer query can take tens of milliseconds to validate. */
const LONGEST_QUICK = 512;

export const isQuickToRead = (text: string): boolean => text.length <= LONGEST_QUICK || cache.has(text);

export function readDocument(text: string): Checked {
  const cached = cache.get(text);
  if (cached) return cached;

  const document = parse(text, { maxTokens: QUERY_LIMITS.tokens });
  const fragments = Object.create(null) as Checked["fragments"];
  for (const definition of document.definitions) {
    if (definition.kind === Kind.FRAGMENT_DEFINITION) fragments[definition.name.value] = definition;
  }
  // Validation takes time in the square of the fields, so the size comes first.
  checkSize(document, fragments);
  const checked = { document, fragments, errors: validate(SCHEMA, document, undefined, { maxErrors: 10 }) };

  if (checked.errors.length === 0 && text.length <= LONGEST_CACHED) cache.set(text, checked);
  return checked;
}

/** Walks the document with its fragments spread, and stops at the first limit, so a cycle or a bomb costs little. */
function checkSize({ definitions }: DocumentNode, fragments: Checked["fragments"]): void {
  const { depth: deepest, selections: most, aliasLength } = QUERY_LIMITS;
  const walked = new Set<SelectionSetNode>();
  let selections = 0;

  function walk(set: SelectionSetNode | undefined, depth: number): void {
    if (!set) return;
    walked.add(set);
    if (depth > deepest) throw refusal("too_deep", `The query is too deep: fields nest at most ${deepest} levels.`);
    for (const node of set.selections) {
      if (++selections > most) {
        throw refusal("too_wide", `The query is too wide: over ${most} fields, once its fragments are spread.`);
      }
      if (node.kind === Kind.FRAGMENT_SPREAD) walk(fragments[node.name.value]?.selectionSet, depth);
      else if (node.kind === Kind.INLINE_FRAGMENT) walk(node.selectionSet, depth);
      else if (node.alias && node.alias.value.length > aliasLength) {
        throw refusal("too_wide", `An alias has at most ${aliasLength} characters.`);
      }
      // Tools introspect deeply, and validation has its own limit for that.
      else walk(node.selectionSet, node.name.value.startsWith("__") ? -Infinity : depth + 1);
    }
  }

  for (const node of definitions) if (node.kind === Kind.OPERATION_DEFINITION) walk(node.selectionSet, 1);
  for (const node of definitions) {
    if (node.kind === Kind.FRAGMENT_DEFINITION && !walked.has(node.selectionSet)) walk(node.selectionSet, 1);
  }
}
