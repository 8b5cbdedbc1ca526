// Which domain may vouch for an author's mail. It is DMARC's "alignment", made stricter where players could be confused.
import { domainToASCII } from "node:url";
import { dmarc, type DNSResolver } from "mailauth";
import { getDomain } from "tldts";

/** A domain that has passed one of the two checks. */
export interface Voucher {
  domain: string;
  by: "dkim" | "spf";
}

/** In lower case, and with an international name in its `xn--` form. */
export const domainOf = (address: string): string => domainToASCII(address.slice(address.lastIndexOf("@") + 1));

const isUnder = (domain: string, parent: string): boolean => domain.endsWith(`.${parent}`);

/** The name that was registered. A public suffix, such as co.uk or github.io, has none. */
const ownerOf = (domain: string): string | null => getDomain(domain, { allowPrivateDomains: true });

/** Two subdomains of one domain can be two players, so neither is the other's kin, although DMARC would pass that. */
export function areKin(domain: string, author: string): boolean {
  if (domain === author) return true;
  const isInLine = isUnder(domain, author) || isUnder(author, domain);
  return isInLine && ownerOf(domain) !== null && ownerOf(domain) === ownerOf(author);
}

/**
 * A domain vouches for itself and for those under it. A mail provider often sends from a name under the author's, such
 * as mg.example.com. That could be a tenant's too, so it counts only where the author's DMARC record says so.
 */
export async function vouchesFor(author: string, { domain, by }: Voucher, resolver: DNSResolver): Promise<boolean> {
  if (!areKin(domain, author)) return false;
  if (!isUnder(domain, author)) return true;
  const passed = by === "spf" ? { spfDomains: [domain] } : { dkimDomains: [{ domain }] };
  const verdict = await dmarc({ headerFrom: author, ...passed, resolver });
  return verdict !== false && verdict.status.result === "pass";
}
