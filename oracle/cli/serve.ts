import { setFlagsFromString } from "node:v8";
import { pino } from "pino";
import { startOracle } from "../app/oracle.ts";
import { hasKey, loadAccount } from "../settings/keys/load.ts";
import { checkedOptionsOf, SERVE_SETTINGS } from "../settings/serve-options.ts";
import { command, type Flags, settingsOf } from "./command.ts";
import { untilSignal } from "./terminal.ts";

export const serve = command(
  "serve",
  "Run the oracle. Without the operator's key, it is a read-only index.",
  SERVE_SETTINGS,
).action(async (flags: Flags) => {
  const settings = settingsOf(flags);
  const options = await checkedOptionsOf(settings);

  // Without these, a first sync of 200,000 deposits peaks at about 415 MB, not 250 MB. They cost it 11% more CPU time.
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=50");
  const { stop } = await startOracle({
    ...options,
    operator: hasKey(settings, "operator") ? await loadAccount(settings, "operator") : undefined,
    log: pino({ level: settings.optional("logLevel") ?? "info" }),
  });
  await untilSignal();
  await stop();
});
