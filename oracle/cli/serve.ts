import { pino } from "pino";
import { startOracle } from "../app/oracle.ts";
import { keepHeapSmall } from "../settings/heap.ts";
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

  keepHeapSmall();
  const { stop } = await startOracle({
    ...options,
    operator: hasKey(settings, "operator") ? await loadAccount(settings, "operator") : undefined,
    log: pino({ level: settings.optional("logLevel") ?? "info" }),
  });
  await untilSignal();
  await stop();
});
