import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import Database from "better-sqlite3";

/** Copies the database into a new file, while the referee runs. Returns the copy's size in bytes. */
export function backUp(source: string, file: string): number {
  if (!existsSync(source)) throw new Error(`There is no database at ${source}. REFEREE_DATABASE names it.`);
  if (existsSync(file)) throw new Error(`${file} exists already. Name a new file.`);

  // It gets its name only once it is whole and on disk, so that half a backup cannot pass for one.
  const partial = `${file}.${process.pid}.partial`;
  const descriptor = openSync(partial, "wx", 0o600);
  const database = new Database(source, { readonly: true });
  try {
    database.prepare("vacuum into ?").run(partial);
    fsyncSync(descriptor);
    renameSync(partial, file);
  } finally {
    database.close();
    closeSync(descriptor);
    rmSync(partial, { force: true });
  }
  return statSync(file).size;
}
