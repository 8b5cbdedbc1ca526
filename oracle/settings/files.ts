import { existsSync, readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { parseEnv } from "node:util";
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

/** The variables in the working folder's .env, if it has one. */
export function readEnvFile(): NodeJS.Dict<string> {
  if (!existsSync(".env")) return {};
  const text = readText(".env", ".env");
  // That is how UTF-16 looks when it lacks the mark that says so.
  if (text.includes("\0")) throw new UsageError("The file .env is not UTF-8. Save it as that.");
  // The parser drops a bare carriage return, which would join two lines.
  return parseEnv(text.replace(/\r\n?/g, "\n"));
}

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
