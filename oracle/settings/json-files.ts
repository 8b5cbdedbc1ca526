import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { parseJson } from "../protocol/fields.ts";
import { readBytes, refuseUnreadable, UsageError } from "./files.ts";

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
