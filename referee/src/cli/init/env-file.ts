// Writes settings into .env, and keeps all else that it holds.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual, parseEnv } from "node:util";
import { readEnvText, UsageError } from "island-escrow/env";

function withSetting(text: string, [name, value]: [string, string]): string {
  // Outside quotes, a # would begin a comment.
  const line = /[#\s]/.test(value) ? `${name}="${value}"` : `${name}=${value}`;
  const earlier = new RegExp(`^[ \\t]*(export[ \\t]+)?${name}[ \\t]*=.*`, "gm");
  if (earlier.test(text)) return text.replace(earlier, () => line);
  return `${text.trimEnd()}\n${line}\n`.trimStart();
}

/** The file has keys, so only its owner can read it. A crash leaves the old content or the new. */
export function saveSettings(settings: Record<string, string>): void {
  const before = readEnvText();
  const after = Object.entries(settings).reduce(withSetting, before);
  if (!isDeepStrictEqual({ ...parseEnv(after) }, { ...parseEnv(before), ...settings }))
    throw new UsageError(
      "The settings would not read back from .env. Look for a stray quote, there or in your answers.",
    );

  const partial = `.env.${process.pid}.partial`;
  try {
    writeFileSync(partial, after, { mode: 0o600, flag: "wx", flush: true });
    renameSync(partial, ".env");
  } finally {
    rmSync(partial, { force: true });
  }
}
