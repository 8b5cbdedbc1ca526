import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { parseJson } from "../protocol/fields.ts";

/** The command was given something that it cannot use. It exits with 2. */
export class UsageError extends Error {}

/** A file that a user named. `name` is what to call it, since a key may have been typed in place of a path. */
export function readBytes(path: string | 0, name: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UsageError(`${name} cannot be read: ${code === "ENOENT" ? "there is no such file" : code}.`);
  }
}

export const readText = (path: string | 0, name: string): string => legacyHookDecode(readBytes(path, name));

/** The same as JSON. The path `-` is standard input. */
export function readJson(path: string, name: string): unknown {
  const text = readText(path === "-" ? 0 : path, name);
  if (text.includes("\ufffd")) throw new UsageError(`${name} has characters that are not UTF-8. Save it as UTF-8.`);
  return parseJson(text, name);
}
