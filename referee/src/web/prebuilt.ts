// The package has this in place of bundle.ts. Its build has made each bundle, so it needs neither esbuild nor the sources.
import { readFile } from "node:fs/promises";

export function bundled(entry: string): () => Promise<string> {
  let text: string | undefined;
  return async () => (text ??= await readFile(new URL(`../bundles/${entry}.txt`, import.meta.url), "utf8"));
}
