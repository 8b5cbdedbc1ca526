import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The same folder, whether this file runs from oracle/ or from dist/. */
export const ASSETS_FOLDER = fileURLToPath(new URL("../../dist/assets/", import.meta.url));

/** One of the pages' bundled files. */
export async function readAsset(name: string): Promise<Buffer> {
  try {
    return await readFile(join(ASSETS_FOLDER, name));
  } catch (error) {
    throw new Error(`The pages' file ${name} cannot be read. In a checkout, \`npm run build\` makes it.`, {
      cause: error,
    });
  }
}
