// Has graphql-js execute a query over entities that are loaded already.
import { execute, type ExecutionArgs, type ExecutionResult, type GraphQLResolveInfo } from "graphql";
import type { Loaded } from "./load.ts";

/** `pause` is awaited before each item of a list. */
export async function executeLoaded(args: ExecutionArgs, pause?: () => Promise<void>): Promise<ExecutionResult> {
  let lastItem: Promise<unknown> = Promise.resolve();

  /** graphql-js pauses only for a promise. So it gets the items of all lists as promises, which resolve one by one. */
  function handOver(item: Loaded): Promise<unknown> {
    lastItem = lastItem.then(pause).then(() => item);
    return lastItem;
  }

  function fieldResolver(source: Loaded, _args: unknown, _context: unknown, info: GraphQLResolveInfo): unknown {
    const related = source.related?.get(String(info.path.key));
    if (related === undefined) return source[info.fieldName];
    return Array.isArray(related) ? related.map(handOver) : related;
  }

  const result = await execute({ ...args, fieldResolver });
  // The query is valid, so the fault is the oracle's.
  if (result.errors) throw new Error(`The index does not fit the schema. ${result.errors[0]?.message}`);
  return result;
}
