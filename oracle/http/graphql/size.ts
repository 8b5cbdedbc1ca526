// How large an answer would be, to within a few bytes a field. graphql-js cannot stop at a size, so this is found out
// before it executes.
import type { FieldNode } from "graphql";
import { QUERY_LIMITS, refusal } from "./limits.ts";
import type { Loaded } from "./load.ts";
import type { Shape } from "./plan.ts";

/** Two quotes, a colon and a comma. */
const AROUND_A_KEY = 4;

export function requireSmallAnswer(root: Loaded, shape: Shape): void {
  /** An entity is loaded once, and may stand in the answer thousands of times. */
  const known = new Map<Loaded, number>();

  function bytesOf(object: Loaded, { selected, below }: Shape): number {
    let bytes = known.get(object) ?? 0;
    if (bytes > 0) return bytes;
    for (const [key, [node]] of selected) {
      bytes += key.length + AROUND_A_KEY + bytesOfValue(object[(node as FieldNode).name.value]);
    }
    for (const read of below) {
      for (const child of [object.related?.get(read.key) ?? []].flat()) bytes += bytesOf(child, read);
    }
    known.set(object, bytes);
    return bytes;
  }

  if (bytesOf(root, shape) <= QUERY_LIMITS.answerBytes) return;
  const most = `${QUERY_LIMITS.answerBytes / 2 ** 20} MiB`;
  throw refusal("too_large", `The answer would be larger than ${most}. Lower a \`first\`, or ask for fewer fields.`);
}

const bytesOfValue = (value: unknown): number => Buffer.byteLength(JSON.stringify(String(value)));
