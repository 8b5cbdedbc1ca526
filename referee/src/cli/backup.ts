import { backUp } from "../store/backup.ts";
import { databaseFile } from "./given.ts";

export function backup(file: string): void {
  const bytes = backUp(databaseFile(), file);
  console.log(`Wrote ${bytes} bytes to ${file}. It holds players' addresses, so keep it private.`);
}
