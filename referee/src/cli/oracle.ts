// The oracle that the referee plays with: a separate one, or one inside this process.
import { randomUUID } from "node:crypto";
import { type Chain, formatUsdc } from "island-escrow";
import { startOracle } from "island-escrow/oracle";
import { hasKey, loadAccount, ORACLE_DEFAULTS, oracleOptionsOf } from "island-escrow/settings";
import type { Logger } from "pino";
import type { Address } from "viem";
import { escrowSettings } from "./keys.ts";
import { SettingsError } from "./settings.ts";

export interface OracleInUse {
  url: string;
  /** Where players reach its pages, if that is known to be elsewhere. */
  publicUrl?: string | undefined;
  rateLimitPass: string | undefined;
  /** Only an oracle inside this process has it. */
  stop?: () => Promise<void>;
}

interface Needs {
  chain: Chain;
  referee: Address;
  buyIns: bigint[];
  log: Logger;
}

export async function useOracle({ chain, referee, buyIns, log }: Needs): Promise<OracleInUse> {
  const settings = escrowSettings();
  const [separate, givenPass] = [settings.optional("oracleUrl"), settings.optional("rateLimitPass")];
  if (separate) return { url: separate, rateLimitPass: givenPass };

  if (!hasKey(settings, "operator"))
    throw new SettingsError(
      "There is no oracle. Run `island-referee init`, or set ISLAND_ORACLE_URL to a separate one.",
    );
  const options = await oracleOptionsOf(settings);
  if (!options.referees?.includes(referee))
    throw new SettingsError(`ISLAND_REFEREES must list this referee, which is ${referee}.`);
  const { minBuyIn, maxBuyIn } = { ...ORACLE_DEFAULTS, ...options };
  if (buyIns.some((buyIn) => buyIn < minBuyIn || buyIn > maxBuyIn))
    throw new SettingsError(
      `A buy-in must be from ${formatUsdc(minBuyIn)} to ${formatUsdc(maxBuyIn)}. ISLAND_MIN_BUY_IN and ISLAND_MAX_BUY_IN set that.`,
    );

  // The limits on one client are for strangers. The referee's tables would pass them at about 30.
  const rateLimitPass = givenPass ?? randomUUID();
  const { url, stop } = await startOracle({
    ...options,
    operator: await loadAccount(settings, "operator"),
    rateLimitPass,
    // Whoever takes this machine has two of the three keys, and could get the third's signature by changing a page.
    approveElsewhere: chain.network.name !== "local",
    log: log.child({ name: "oracle" }),
  });
  return { url, publicUrl: options.publicUrl, rateLimitPass, stop };
}
