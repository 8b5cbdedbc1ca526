import { existsSync } from "node:fs";
import { DEFAULTS } from "../app/defaults.ts";
import { databaseOf } from "../settings/database.ts";
import { UsageError } from "../settings/files.ts";
import { moveToPostgres } from "../store/move/move.ts";
import { isPostgres } from "../store/postgres.ts";
import { command, type Flags, jsonOption, settingsOf } from "./command.ts";
import { report, table } from "./terminal.ts";

type MoveFlags = Flags<{ from?: string; to?: string; replaceBadText?: boolean }>;

/** ISLAND_DATABASE stands for whichever of the two databases it names. */
function endsOf(flags: MoveFlags): { from: string; to: string } {
  const database = databaseOf(settingsOf(flags));
  const from = flags.from ?? (isPostgres(database) ? DEFAULTS.database : database);
  const to = flags.to?.trim() ?? database;
  if (!isPostgres(to)) throw new UsageError("Give the postgres:// URL to move to, in ISLAND_DATABASE or as --to.");
  if (!existsSync(from)) throw new UsageError("There is no SQLite file to move. Give its path as --from.");
  return { from, to };
}

export const move = command("move", "Copy a stopped oracle's SQLite database into PostgreSQL, and check the copy.", [
  "database",
])
  .option("--from <file>", `the SQLite file; by default ISLAND_DATABASE, or else ${DEFAULTS.database}`)
  .option("--to <url>", "an empty PostgreSQL database, with its password in PGPASSWORD; by default ISLAND_DATABASE")
  .option("--replace-bad-text", "put U+FFFD in place of text that PostgreSQL cannot hold, such as NUL")
  .addOption(jsonOption())
  .action(async (flags: MoveFlags) => {
    const { from, to } = endsOf(flags);
    const moved = await moveToPostgres(from, to, flags);
    report(flags, moved, [
      "Copied these rows, and read each back:",
      ...table(Object.entries(moved.tables).map(([name, rows]) => [name, rows.toLocaleString("en")])),
      ...Object.entries(moved.replaced).map(([place, count]) => `Replaced bad text in ${count} of ${place}.`),
      "Start the oracle with ISLAND_DATABASE set to the PostgreSQL URL.",
      `Never serve ${from} with the operator's key again: the two would use the same nonces.`,
    ]);
  });
