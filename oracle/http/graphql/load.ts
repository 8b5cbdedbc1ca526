// Runs a plan against one snapshot, a level at a time, into a tree from which the query is answered.
import { findEntities, findEntitiesBy, type Snapshot, withTakings } from "../../store/entities.ts";
import type { Read } from "./plan.ts";

export interface Loaded {
  [field: string]: unknown;
  /** What each read below this object found, by the read's key. */
  related?: Map<string, Loaded | Loaded[] | null>;
}

export async function load(snapshot: Snapshot, reads: Read[]): Promise<Loaded> {
  // Only a whole index is ever read, so there is no error that it could have skipped.
  const root = { _meta: { block: snapshot.cursor.head, hasIndexingErrors: false } };
  await loadBelow(snapshot, [root], reads);
  return root;
}

async function loadBelow(snapshot: Snapshot, parents: Loaded[], reads: Read[]): Promise<void> {
  for (const { key, relation, query, wantsTakings, below } of reads) {
    const { join, many } = relation;
    const entities = join
      ? await findEntitiesBy(snapshot, query, join.child, distinct(parents, join.parent))
      : await findEntities(snapshot, query);
    const found: Loaded[] = wantsTakings ? await withTakings(snapshot, entities) : entities;
    const groups = Map.groupBy(found, (child) => join && child[join.child]);
    for (const parent of parents) {
      const children = groups.get(join && parent[join.parent]) ?? [];
      (parent.related ??= new Map()).set(key, many ? children : (children[0] ?? null));
    }
    await loadBelow(snapshot, found, below);
  }
}

const distinct = (entities: Loaded[], field: string): string[] =>
  [...new Set(entities.map((entity) => entity[field]))].filter((id) => typeof id === "string");
