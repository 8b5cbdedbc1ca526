import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { existingDatabase } from "../settings/database.ts";
import { UsageError } from "../settings/files.ts";
import { backUp } from "../store/backup.ts";
import { command, type Flags, jsonOption, settingsOf } from "./command.ts";
import { hasTerminal, note, report } from "./terminal.ts";

export const backup = command("backup", "Copy the database into a new file. It is safe while the oracle serves.", [
  "database",
])
  .argument("<file>", "where to write the copy")
  .addOption(jsonOption())
  .action(async (file: string, flags: Flags) => {
    const database = existingDatabase(settingsOf(flags));
    if (existsSync(file)) throw new UsageError(`${file} exists, and a backup never overwrites a file.`);
    if (!existsSync(dirname(file))) throw new UsageError(`There is no folder ${dirname(file)}. Make it first.`);
    // SQLite holds the thread until it is done, so nothing can be said meanwhile.
    if (hasTerminal()) note("Copying the database…");
    const size = await backUp(database, file);
    report(flags, { file, bytes: String(size) }, [`Wrote ${file}: ${size.toLocaleString("en")} bytes.`]);
  });
