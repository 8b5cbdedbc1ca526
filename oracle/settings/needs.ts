// A command lists its settings once. Those that it cannot do without are marked as needs in that list, and all that are
// missing are named together before it begins.
import { UsageError } from "./files.ts";
import { notSet, type SettingName, type Settings } from "./settings.ts";

type GivenFlags = Record<string, unknown>;

export interface Need {
  settings: SettingName[];
  /** A sentence for each thing that is missing. */
  missing(settings: Settings, flags: GivenFlags): string[];
  /** It is named with the others, but alone it does not keep the command from beginning. */
  canWait?: boolean;
}

/** A bare name is a setting that may be left out. */
export type Use = SettingName | Need;

export const need = (name: SettingName): Need => ({
  settings: [name],
  missing: (settings) => (settings.has(name) ? [] : [notSet(name)]),
});

/** For a command that cannot begin without its chain and its escrow. */
export const CHAIN_NEEDS: Use[] = ["network", need("rpcUrl"), need("escrow")];

/** A need that only some flags or other settings bring. */
export function when(applies: (flags: GivenFlags, settings: Settings) => unknown, needed: Need): Need {
  return {
    ...needed,
    missing(settings, flags) {
      try {
        return applies(flags, settings) ? needed.missing(settings, flags) : [];
      } catch (error) {
        // A value that is not valid brings no need. The command names it once it reads it.
        if (error instanceof UsageError) return [];
        throw error;
      }
    },
  };
}

/** A need that the command may turn out not to have, or that it reports in its own way. */
export const canWait = (use: Use): Use => (typeof use === "string" ? use : { ...use, canWait: true });

export const namesOf = (uses: Use[]): SettingName[] => [
  ...new Set(uses.flatMap((use) => (typeof use === "string" ? use : use.settings))),
];

export const missingOf = (uses: Use[], settings: Settings, flags: GivenFlags = {}): string[] => [
  ...new Set(uses.flatMap((use) => (typeof use === "string" ? [] : use.missing(settings, flags)))),
];

/** The lines of the error that keeps a command from beginning, or none where it may. */
export function complaintOf(uses: Use[], settings: Settings, flags: GivenFlags): string[] {
  const urgent = uses.filter((use) => typeof use !== "string" && !use.canWait);
  if (missingOf(urgent, settings, flags).length === 0) return [];
  const missing = missingOf(uses, settings, flags);
  return missing.length === 1
    ? missing
    : [`${missing.length} settings are missing.`, ...missing.map((line) => `  ${line}`)];
}
