// Settings as they were written. This loads no library, so a command that needs only the database starts quickly.
import { readEnvFile } from "island-escrow/env";

/** From the environment, and from .env in the working folder. The environment wins, and an empty one is not set. */
export function givenSettings(): NodeJS.Dict<string> {
  const entries = [...Object.entries(readEnvFile()), ...Object.entries(process.env)];
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

export const DEFAULT_DATABASE = "island-referee.sqlite";

export const databaseFile = (): string => givenSettings().REFEREE_DATABASE ?? DEFAULT_DATABASE;
