import { readFileSync } from "node:fs";

/** The same file, whether this one runs from oracle/ or from dist/. */
const MANIFEST = new URL("../../package.json", import.meta.url);

export const { version, description } = JSON.parse(readFileSync(MANIFEST, "utf8")) as {
  version: string;
  description: string;
};
