// From the settings to the options of an oracle.
import { DEFAULTS } from "../app/defaults.ts";
import type { OracleOptions } from "../app/oracle.ts";
import { readSetup } from "../escrow/contract.ts";
import { formatOf } from "../feed/formats.ts";
import type { WebhookOptions } from "../feed/post.ts";
import { connect } from "../rpc/connection.ts";
import { UsageError } from "./files.ts";
import { hasKey, needKey } from "./keys/load.ts";
import { refuseApproverKey } from "./keys/refuse-approver.ts";
import { CHAIN_NEEDS, need, type Use, when } from "./needs.ts";
import { loadRuleModules } from "./rule-sets.ts";
import { ROLES, type Settings } from "./settings.ts";

function webhookFormatOf(settings: Settings): WebhookOptions["format"] {
  const url = settings.optional("webhookUrl");
  return url ? (settings.optional("webhookFormat") ?? formatOf(url)) : undefined;
}

export function webhookOf(settings: Settings): WebhookOptions | undefined {
  const url = settings.optional("webhookUrl");
  if (!url) return undefined;
  const format = webhookFormatOf(settings);
  // A chat checks no signature, and a program should.
  const secret = format === "standard" ? settings.required("webhookSecret") : settings.optional("webhookSecret");
  return { url, format, secret };
}

const operates = (_: unknown, settings: Settings): boolean => hasKey(settings, "operator");

export const SERVE_SETTINGS: Use[] = [
  ...CHAIN_NEEDS,
  when(operates, need("referees")),
  when(operates, needKey(["operator"])),
  "database",
  "host",
  "port",
  "publicUrl",
  "mcpOrigins",
  "webhookUrl",
  when((_, settings) => webhookFormatOf(settings) === "standard", need("webhookSecret")),
  "webhookFormat",
  "webhooks",
  "minBuyIn",
  "maxBuyIn",
  "maxFeeGwei",
  "maxInFlight",
  "lowGasEth",
  "rateLimit",
  "rateLimitPass",
  "trustProxy",
  "relay",
  "relayPerGame",
  "relayPerDay",
  "ruleSets",
  "logLevel",
];

/** All that the settings say to the oracle, but for its key and its log. */
export function optionsOf(settings: Settings): OracleOptions {
  const minBuyIn = settings.optional("minBuyIn") ?? DEFAULTS.minBuyIn;
  const maxBuyIn = settings.optional("maxBuyIn") ?? DEFAULTS.maxBuyIn;
  if (minBuyIn > maxBuyIn) throw new UsageError("ISLAND_MIN_BUY_IN is more than ISLAND_MAX_BUY_IN.");
  return {
    network: settings.optional("network"),
    rpcUrls: settings.required("rpcUrl"),
    escrow: settings.required("escrow"),
    referees: hasKey(settings, "operator") ? settings.required("referees") : settings.optional("referees"),
    database: settings.optional("database"),
    host: settings.optional("host"),
    port: settings.optional("port"),
    publicUrl: settings.optional("publicUrl"),
    mcpOrigins: settings.optional("mcpOrigins"),
    webhook: webhookOf(settings),
    webhooks: settings.optional("webhooks"),
    minBuyIn,
    maxBuyIn,
    maxFeePerGas: settings.optional("maxFeeGwei"),
    maxInFlight: settings.optional("maxInFlight"),
    lowGas: settings.optional("lowGasEth"),
    rateLimit: settings.optional("rateLimit"),
    rateLimitPass: settings.optional("rateLimitPass"),
    trustProxy: settings.optional("trustProxy"),
    relay: settings.optional("relay")
      ? { perGame: settings.optional("relayPerGame"), perDay: settings.optional("relayPerDay") }
      : undefined,
  };
}

/** The same, once it is sure that no setting holds the approver's key. */
export async function checkedOptionsOf(settings: Settings): Promise<OracleOptions> {
  await refuseApproverKey(settings);
  const options = optionsOf(settings);
  // The oracle checks the operator's key itself, and never sees the others.
  if (ROLES.some((role) => role !== "operator" && hasKey(settings, role))) {
    const { client } = await connect(options);
    const { approver } = await readSetup({ client, address: options.escrow });
    await refuseApproverKey(settings, approver);
  }
  return { ...options, ruleModules: await loadRuleModules(settings) };
}
