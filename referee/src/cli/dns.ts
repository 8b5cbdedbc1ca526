import { existsSync, writeFileSync } from "node:fs";
import { dkimRecordOf, newDkimKey } from "../mail/dkim-key.ts";
import { mailSettings, readDkimKey, readSettings } from "./settings.ts";

export function printDns(): void {
  const settings = readSettings(mailSettings);
  const file = settings.REFEREE_DKIM_KEY_FILE;
  if (!existsSync(file)) {
    writeFileSync(file, newDkimKey(), { mode: 0o600, flag: "wx" });
    console.error(`Made a DKIM key in ${file}. Keep it secret.`);
  }

  const domain = settings.REFEREE_ADDRESS.split("@")[1];
  const dkim = dkimRecordOf(readDkimKey(file)).map((part) => `"${part}"`);
  const records = [
    `; Give mail.${domain} an A record with this machine's address.`,
    `${domain}. MX 10 mail.${domain}.`,
    "; If your relay is another machine, add the include: that its provider names.",
    `${domain}. TXT "v=spf1 mx -all"`,
    `${settings.REFEREE_DKIM_SELECTOR}._domainkey.${domain}. TXT ${dkim.join(" ")}`,
    `_dmarc.${domain}. TXT "v=DMARC1; p=reject"`,
  ];
  console.log(records.join("\n"));
}
