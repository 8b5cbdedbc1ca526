import { databaseSettings, readSettings } from "./settings.ts";

export const databaseFile = (): string => readSettings(databaseSettings).REFEREE_DATABASE;
