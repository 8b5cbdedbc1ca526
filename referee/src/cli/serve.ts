import { once } from "node:events";
import { connect } from "island-escrow";
import type { z } from "zod";
import { startReferee } from "../referee.ts";
import type { MailOptions } from "../service/mail.ts";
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
  const mail = mailOf(settings);
  const referee = await startReferee({
    chain: await connect({ rpcUrls: settings.ISLAND_RPC_URL, network: settings.ISLAND_NETWORK }),
    escrow: settings.ISLAND_ESCROW,
    oracleUrl: settings.ISLAND_ORACLE_URL,
    oraclePublicUrl: settings.REFEREE_ORACLE_PUBLIC_URL,
    account: settings.ISLAND_REFEREE_KEY,
    hostAccount: settings.REFEREE_HOST_KEY,
    mail,
    title: settings.REFEREE_TITLE,
    nameDomains: settings.REFEREE_NAME_DOMAINS,
    database: settings.REFEREE_DATABASE,
    http: { host: settings.REFEREE_HTTP_HOST, port: settings.REFEREE_HTTP_PORT },
    publicUrl: settings.REFEREE_PUBLIC_URL,
    lobby: {
      formats: settings.REFEREE_FORMATS,
      tables: settings.REFEREE_TABLES,
      firstId: settings.REFEREE_FIRST_GAME,
      buyIns: { standard: settings.REFEREE_BUY_IN, quick: settings.REFEREE_QUICK_BUY_IN ?? settings.REFEREE_BUY_IN },
      signedBallots: settings.REFEREE_SIGNED_BALLOTS,
      joinProof: settings.REFEREE_JOIN_PROOF,
    },
  });
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  await referee.stop();
}
