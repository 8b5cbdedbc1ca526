import { existsSync } from "node:fs";
import { DEFAULTS } from "../app/defaults.ts";
import { isPostgres } from "../store/postgres.ts";
import { UsageError } from "./files.ts";
import type { Settings } from "./settings.ts";

export const databaseOf = (settings: Settings): string => settings.optional("database") ?? DEFAULTS.database;

/** The oracle's database, for a command that must not take a mistyped path for a new one. */
export function existingDatabase(settings: Settings): string {
  const database = databaseOf(settings);
  if (isPostgres(database) || existsSync(database)) return database;
  throw new UsageError(
    settings.has("database")
      ? "There is no database where ISLAND_DATABASE says."
      : `There is no ${database} in this folder. Run this where serve runs, or set ISLAND_DATABASE.`,
  );
}
