import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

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

/** The working folder's .env, with Unix line ends. It is empty where there is no such file. */
export function readEnvText(): string {
  if (!existsSync(".env")) return "";
  const text = readText(".env", ".env");
  // That is how UTF-16 looks when it lacks the mark that says so.
  if (text.includes("\0")) throw new UsageError("The file .env is not UTF-8. Save it as that.");
  // The parser drops a bare carriage return, which would join two lines.
  return text.replace(/\r\n?/g, "\n");
}

export const readEnvFile = (): NodeJS.Dict<string> => parseEnv(readEnvText());

export function refuseUnreadable(name: string, error: unknown): never {
  const { code } = error as NodeJS.ErrnoException;
  throw new UsageError(`${name} cannot be read: ${code === "ENOENT" ? "there is no such file" : code}.`);
}
