import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { parseJson } from "../protocol/fields.ts";

/** The command was given something that it cannot use. It exits with 2. */
export class UsageError extends Error {}

/** A file that a user named. `name` is what to call it, since a key may have been typed in place of a path. */
export function readBytes(path: string, name: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    return refuseUnreadable(name, error);
  }
}

export const readText = (path: string, name: string): string => legacyHookDecode(readBytes(path, name));

export const readJsonFile = (path: string, name: string): unknown => jsonIn(readBytes(path, name), name);

/** As `readJsonFile`, but the path `-` is standard input. */
export async function readJson(path: string, name: string): Promise<unknown> {
  if (path !== "-") return readJsonFile(path, name);
  // `readFileSync` would fail with EAGAIN as soon as a pipe's writer paused.
  const bytes = await buffer(process.stdin).catch((error: unknown) => refuseUnreadable(name, error));
  return jsonIn(bytes, name);
}

function jsonIn(bytes: Uint8Array, name: string): unknown {
  const text = legacyHookDecode(bytes);
  if (text.includes("\ufffd")) throw new UsageError(`${name} has characters that are not UTF-8. Save it as UTF-8.`);
  return parseJson(text, name);
}

function refuseUnreadable(name: string, error: unknown): never {
  const { code } = error as NodeJS.ErrnoException;
  throw new UsageError(`${name} cannot be read: ${code === "ENOENT" ? "there is no such file" : code}.`);
}
