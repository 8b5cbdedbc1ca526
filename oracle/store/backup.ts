import { closeSync, fsyncSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { isPostgres } from "./postgres.ts";
import { backUpPostgres } from "./postgres/dump.ts";
import { backUpSqlite } from "./sqlite.ts";

/** Copies a database into `file`, while others write to it. Resolves to the copy's size in bytes. */
export async function backUp(database: string, file: string): Promise<number> {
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
  return statSync(file).size;
}
