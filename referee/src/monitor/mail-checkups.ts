// What `doctor` checks of the referee's mail: its published DNS records, and a letter to itself.
import { dkimRecordOf } from "../mail/dkim-key.ts";
import type { RunningMail } from "../service/context.ts";
import type { Checkup } from "./checkups.ts";

const PUBLISH = "Publish the one that `island-referee dns` prints.";
const NO_RECORD = ["ENOTFOUND", "ENODATA"];

export function mailCheckupsOf({ address, dkim, resolver, echo }: RunningMail): Record<string, Checkup> {
  const domain = address.split("@")[1] as string;

  const lookUp = (name: string, type: string): Promise<unknown[]> =>
    resolver(name, type).catch(({ code = "" }: NodeJS.ErrnoException) => {
      if (NO_RECORD.includes(code)) return [];
      throw new Error(
        `The resolver gave ${code} for ${name}. Check REFEREE_DNS_SERVERS, and that domain's name servers.`,
      );
    });

  /** A receiver that finds two such records uses neither. */
  async function onlyRecord(name: string, kind: string, mark: RegExp): Promise<string> {
    const texts = ((await lookUp(name, "TXT")) as string[][]).map((parts) => parts.join(""));
    const [record, ...others] = texts.filter((text) => mark.test(text));
    if (record === undefined) throw new Error(`${name} has no ${kind} record. ${PUBLISH}`);
    if (others.length > 0) throw new Error(`${name} has ${others.length + 1} ${kind} records. Keep only one.`);
    return record;
  }

  async function checkMx(): Promise<string> {
    const servers = ((await lookUp(domain, "MX")) as { exchange: string }[]).map(({ exchange }) => exchange);
    if (servers.filter(Boolean).length === 0) throw new Error(`${domain} has no MX record. ${PUBLISH}`);
    for (const server of servers) {
      const addresses = await Promise.all([lookUp(server, "A"), lookUp(server, "AAAA")]);
      if (addresses.flat().length === 0) throw new Error(`${server} has no A record. Give it this machine's address.`);
    }
    return `Mail for ${domain} goes to ${servers.join(", ")}.`;
  }

  async function checkDkim(): Promise<string> {
    if (!dkim) return "Not checked, since the relay signs.";
    const name = `${dkim.selector}._domainkey.${domain}`;
    const keyIn = (record: string): string | undefined => /(?:^|;)p=([^;]*)/.exec(record.replace(/\s/g, ""))?.[1];
    if (keyIn(await onlyRecord(name, "DKIM", /(^|;)\s*p\s*=/)) !== keyIn(dkimRecordOf(dkim.privateKey).join("")))
      throw new Error(`${name} has another key than the referee's, or a part of it is cut off. ${PUBLISH}`);
    return `${name} has the referee's key.`;
  }

  return {
    mx: checkMx,
    spf: () => onlyRecord(domain, "SPF", /^v=spf1( |$)/i),
    dkim: checkDkim,
    dmarc: () => onlyRecord(`_dmarc.${domain}`, "DMARC", /^v\s*=\s*DMARC1/),
    letter: () => echo.roundTrip(1).then(() => "One to itself went through the relay, and came back."),
  };
}
