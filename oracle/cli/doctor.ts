import { diagnose } from "../doctor/diagnose.ts";
import { canWait, CHAIN_NEEDS } from "../settings/needs.ts";
import { SERVE_SETTINGS } from "../settings/serve-options.ts";
import { reportChecks } from "./checks.ts";
import { command, type Flags, jsonOption, settingsOf } from "./command.ts";

export const doctor = command(
  "doctor",
  "Check all that serve needs, and say how to fix what is wrong. It changes nothing.",
  // With the escrow in reach, all else that serve lacks is one of the findings.
  [...CHAIN_NEEDS, ...SERVE_SETTINGS.map(canWait)],
)
  .addOption(jsonOption())
  .action(async (flags: Flags) => {
    const settings = settingsOf(flags);
    const escrow = settings.required("escrow");
    reportChecks(flags, { checks: await diagnose(settings) }, [`The oracle of ${escrow}, on this machine`]);
  });
