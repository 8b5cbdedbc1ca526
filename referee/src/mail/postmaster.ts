// Mail for postmaster@, which every mail server must take (RFC 5321, 4.5.1). It is kept in files for the operator.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "./refusal.ts";

/** Anybody can send it, so it must not fill the disk. */
export const MOST_KEPT = 100;

/** Each name begins with the moment of its mail. */
const filesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

/** Gives the file's path. */
export function keepForPostmaster(folder: string, raw: Buffer, now: number): string {
  if (filesIn(folder).length >= MOST_KEPT) throw new Refusal(452, "The postmaster's mailbox is full. Try again.");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, `${now}-${randomUUID()}.eml`);
  writeFileSync(file, raw, { mode: 0o600, flush: true });
  return file;
}

export function prunePostmaster(folder: string, before: number): void {
  for (const name of filesIn(folder)) if (parseInt(name) < before) rmSync(join(folder, name));
}
