import { existsSync, writeFileSync } from "node:fs";
import { dkimRecordOf, newDkimKey } from "../mail/dkim-key.ts";
import { mailSettings, readDkimKey, readSettings } from "./settings.ts";

function dkimLine(name: string, file: string): string {
  if (!existsSync(file)) {
    writeFileSync(file, newDkimKey(), { mode: 0o600, flag: "wx" });
    console.error(`Made a DKIM key in ${file}. Keep it secret.`);
  }
  const parts = dkimRecordOf(readDkimKey(file)).map((part) => `"${part}"`);
  return `${name}. TXT ${parts.join(" ")}`;
}

export function printDns(): void {
  const settings = readSettings(mailSettings);
  const domain = settings.REFEREE_ADDRESS.split("@")[1];
  const records = [
    `; Give mail.${domain} an A record with this machine's address.`,
    `${domain}. MX 10 mail.${domain}.`,
    "; If your relay is another machine, add the include: that its provider names.",
    `${domain}. TXT "v=spf1 mx -all"`,
    settings.REFEREE_DKIM_SIGNER === "referee"
      ? dkimLine(`${settings.REFEREE_DKIM_SELECTOR}._domainkey.${domain}`, settings.REFEREE_DKIM_KEY_FILE)
      : "; Your relay signs the letters, so add the DKIM records that its provider names.",
    `_dmarc.${domain}. TXT "v=DMARC1; p=reject"`,
  ];
  console.log(records.join("\n"));
}
