import { once } from "node:events";
import { connect } from "island-escrow";
import { webhookOf } from "island-escrow/settings";
import { pino } from "pino";
import type { z } from "zod";
import { startReferee } from "../referee.ts";
import type { MailOptions } from "../service/mail.ts";
import { escrowSettings, loadKeys } from "./keys.ts";
import { useOracle } from "./oracle.ts";
import { readDkimKey, readSettings, serveSettings, SettingsError } from "./settings.ts";

function mailOf(settings: z.output<typeof serveSettings>): MailOptions | undefined {
  const { REFEREE_ADDRESS: address, REFEREE_RELAY_URL: relayUrl } = settings;
  if (!address && !relayUrl) return undefined;
  if (!address || !relayUrl) throw new SettingsError("Set both REFEREE_ADDRESS and REFEREE_RELAY_URL, or neither.");
  const { REFEREE_TLS_KEY_FILE: key, REFEREE_TLS_CERT_FILE: cert } = settings;
  if (!key !== !cert) throw new SettingsError("Set both REFEREE_TLS_KEY_FILE and REFEREE_TLS_CERT_FILE, or neither.");
  const dkim =
    settings.REFEREE_DKIM_SIGNER === "referee"
      ? { selector: settings.REFEREE_DKIM_SELECTOR, privateKey: readDkimKey(settings.REFEREE_DKIM_KEY_FILE) }
      : undefined;
  const smtp = {
    host: settings.REFEREE_SMTP_HOST,
    port: settings.REFEREE_SMTP_PORT,
    resolver: settings.REFEREE_DNS_SERVERS,
    tls: key && cert ? { key, cert } : undefined,
  };
  return { address, relayUrl, dkim, smtp };
}

export async function serve(): Promise<void> {
  const settings = readSettings(serveSettings);
  const webhook = webhookOf(escrowSettings());
  const mail = mailOf(settings);
  const keys = await loadKeys();
  const log = pino({ level: escrowSettings().optional("logLevel") ?? "info" });
  const chain = await connect({ rpcUrls: settings.ISLAND_RPC_URL, network: settings.ISLAND_NETWORK });
  const buyIns = { standard: settings.REFEREE_BUY_IN, quick: settings.REFEREE_QUICK_BUY_IN ?? settings.REFEREE_BUY_IN };
  const oracle = await useOracle({ chain, referee: keys.account.address, buyIns: Object.values(buyIns), log });

  const referee = await startReferee({
    ...keys,
    chain,
    log,
    escrow: settings.ISLAND_ESCROW,
    oracleUrl: oracle.url,
    oraclePublicUrl: settings.REFEREE_ORACLE_PUBLIC_URL ?? oracle.publicUrl,
    rateLimitPass: oracle.rateLimitPass,
    mail,
    webhook,
    hostLimit: settings.REFEREE_HOST_LIMIT,
    title: settings.REFEREE_TITLE,
    nameDomains: settings.REFEREE_NAME_DOMAINS,
    database: settings.REFEREE_DATABASE,
    http: { host: settings.REFEREE_HTTP_HOST, port: settings.REFEREE_HTTP_PORT },
    publicUrl: settings.REFEREE_PUBLIC_URL,
    lobby: {
      formats: settings.REFEREE_FORMATS,
      tables: settings.REFEREE_TABLES,
      firstId: settings.REFEREE_FIRST_GAME,
      buyIns,
      signedBallots: settings.REFEREE_SIGNED_BALLOTS,
      joinProof: settings.REFEREE_JOIN_PROOF,
    },
  });
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  await referee.stop();
  await oracle.stop?.();
}
