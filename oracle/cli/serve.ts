import { pino } from "pino";
import { UsageError } from "../app/files.ts";
import { DEFAULTS, startOracle } from "../app/oracle.ts";
import { loadSettings, type Settings } from "../app/settings.ts";
import { formatOf } from "../service/notify/formats.ts";
import type { WebhookOptions } from "../service/notify/post.ts";
import { CHAIN_SETTINGS, command, type Flags } from "./command.ts";
import { hasKey, keySettings, loadAccount } from "./keys.ts";
import { untilSignal } from "./terminal.ts";

function webhookOf(settings: Settings): WebhookOptions | undefined {
  const url = settings.optional("webhookUrl");
  if (!url) return undefined;
  const format = settings.optional("webhookFormat") ?? formatOf(url);
  // A chat checks no signature, and a program should.
  const secret = format === "standard" ? settings.required("webhookSecret") : settings.optional("webhookSecret");
  return { url, format, secret };
}

export const serve = command("serve", "Run the oracle. Without the operator's key, it is a read-only index.", [
  ...CHAIN_SETTINGS,
  "referees",
  ...keySettings("operator"),
  "database",
  "host",
  "port",
  "publicUrl",
  "webhookUrl",
  "webhookSecret",
  "webhookFormat",
  "minBuyIn",
  "maxBuyIn",
  "maxFeeGwei",
  "lowGasEth",
  "rateLimit",
  "trustProxy",
  "relay",
  "relayPerGame",
  "relayPerDay",
  "logLevel",
]).action(async (flags: Flags) => {
  const settings = loadSettings(flags);
  if (hasKey(settings, "approver")) {
    throw new UsageError(
      "ISLAND_APPROVER_KEY or ISLAND_APPROVER_KEYSTORE is set. A machine with both keys could pay out alone, so keep the approver's key elsewhere.",
    );
  }
  const minBuyIn = settings.optional("minBuyIn") ?? DEFAULTS.minBuyIn;
  const maxBuyIn = settings.optional("maxBuyIn") ?? DEFAULTS.maxBuyIn;
  if (minBuyIn > maxBuyIn) throw new UsageError("ISLAND_MIN_BUY_IN is more than ISLAND_MAX_BUY_IN.");
  const operator = hasKey(settings, "operator") ? await loadAccount(settings, "operator") : undefined;

  const { stop } = await startOracle({
    network: settings.optional("network"),
    rpcUrls: settings.required("rpcUrl"),
    escrow: settings.required("escrow"),
    referees: operator ? settings.required("referees") : settings.optional("referees"),
    operator,
    database: settings.optional("database"),
    host: settings.optional("host"),
    port: settings.optional("port"),
    publicUrl: settings.optional("publicUrl"),
    webhook: webhookOf(settings),
    minBuyIn,
    maxBuyIn,
    maxFeePerGas: settings.optional("maxFeeGwei"),
    lowGas: settings.optional("lowGasEth"),
    rateLimit: settings.optional("rateLimit"),
    trustProxy: settings.optional("trustProxy"),
    relay: settings.optional("relay")
      ? { perGame: settings.optional("relayPerGame"), perDay: settings.optional("relayPerDay") }
      : undefined,
    log: pino({ level: settings.optional("logLevel") ?? "info" }),
  });
  await untilSignal();
  await stop();
});
