import { existsSync } from "node:fs";
import { UsageError } from "../app/files.ts";
import { DEFAULTS } from "../app/oracle.ts";
import type { Settings } from "../app/settings.ts";
import { isPostgres } from "../store/postgres.ts";

/** The oracle's database, for a command that must not take a mistyped path for a new one. */
export function existingDatabase(settings: Settings): string {
  const database = settings.optional("database") ?? DEFAULTS.database;
  if (isPostgres(database) || existsSync(database)) return database;
  throw new UsageError(
    settings.has("database")
      ? "There is no database where ISLAND_DATABASE says."
      : `There is no ${database} in this folder. Run this where serve runs, or set ISLAND_DATABASE.`,
  );
}
