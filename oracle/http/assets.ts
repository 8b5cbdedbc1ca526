import { readFile } from "node:fs/promises";

/** The same folder, whether this file runs from oracle/ or from dist/. */
const FOLDER = new URL("../../dist/assets/", import.meta.url);

/** One of the pages' bundled files. */
export async function readAsset(name: string): Promise<Buffer> {
  try {
    return await readFile(new URL(name, FOLDER));
  } catch (error) {
    throw new Error(`The pages' file ${name} cannot be read. In a checkout, \`npm run build\` makes it.`, {
      cause: error,
    });
  }
}
