import { backUp } from "../store/backup.ts";
import { databaseSettings, readSettings } from "./settings.ts";

export function backup(file: string): void {
  const bytes = backUp(readSettings(databaseSettings).REFEREE_DATABASE, file);
  console.log(`Wrote ${bytes} bytes to ${file}. It holds players' addresses, so keep it private.`);
}
