import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../app/files.ts";
import { loadSettings } from "../app/settings.ts";
import { isPostgres } from "../store/postgres.ts";
import { backUpPostgres } from "../store/postgres/dump.ts";
import { backUpSqlite } from "../store/sqlite.ts";
import { command, type Flags, jsonOption } from "./command.ts";
import { existingDatabase } from "./database.ts";
import { report } from "./terminal.ts";

export const backup = command("backup", "Copy the database into a new file. It is safe while the oracle serves.", [
  "database",
])
  .argument("<file>", "where to write the copy")
  .addOption(jsonOption())
  .action(async (file: string, flags: Flags) => {
    const database = existingDatabase(loadSettings(flags));
    if (existsSync(file)) throw new UsageError(`${file} exists, and a backup never overwrites a file.`);
    if (!existsSync(dirname(file))) throw new UsageError(`There is no folder ${dirname(file)}. Make it first.`);

    // It gets its name only once it is whole and on disk, so that half a backup cannot pass for one.
    const partial = `${file}.${process.pid}.partial`;
    const descriptor = openSync(partial, "wx", 0o600);
    try {
      if (isPostgres(database)) await backUpPostgres(database, partial);
      else backUpSqlite(database, partial);
      fsyncSync(descriptor);
      renameSync(partial, file);
    } finally {
      closeSync(descriptor);
      rmSync(partial, { force: true });
    }
    const { size } = statSync(file);
    report(flags, { file, bytes: String(size) }, [`Wrote ${file}: ${size.toLocaleString("en")} bytes.`]);
  });
