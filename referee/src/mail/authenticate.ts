// Who a mail is from. An address is a player's identity, so its domain must vouch for the mail.
import { dkimVerify, type DNSResolver, spf } from "mailauth";
import { Refusal } from "./refusal.ts";

export interface Envelope {
  ip: string;
  helo: string;
  /** The address of MAIL FROM. A bounce has none. */
  sender: string;
}

const PLAIN_ADDRESS = /^[^\s\p{C}<>()[\],;:"\\@]{1,64}@[a-z0-9.-]{1,253}$/u;

/**
 * One domain is the other, or lies under it. That is stricter than DMARC, which lets two subdomains of one domain vouch
 * for each other. Here those can be two players.
 */
function isAligned(vouching: string, author: string): boolean {
  const domain = vouching.toLowerCase();
  return domain === author || author.endsWith(`.${domain}`) || domain.endsWith(`.${author}`);
}

/** Gives the From address in lower case, where DKIM or SPF passes for its domain. Otherwise it throws a `Refusal`. */
export async function authenticate(raw: Buffer, envelope: Envelope, resolver?: DNSResolver): Promise<string> {
  const dkim = await dkimVerify(raw, { resolver, rejectRsaSha1: true });
  const [from = "", ...others] = dkim.headerFrom;
  const address = from.toLowerCase();
  if (dkim.fromFields !== 1 || others.length > 0 || !PLAIN_ADDRESS.test(address))
    throw new Refusal(550, "The mail must have one From header, with one plain address.");

  const author = address.split("@")[1] as string;
  const signatures = dkim.results.filter(({ signingDomain = "" }) => isAligned(signingDomain, author));
  // A signature of only the body's start would let anyone add a ballot.
  if (signatures.some(({ status }) => status.result === "pass" && !status.underSized)) return address;

  const verdicts = signatures.map(({ status }) => status.result);
  if (isAligned(envelope.sender.split("@").at(-1) as string, author)) {
    const { status } = await spf({ ...envelope, resolver });
    if (status.result === "pass") return address;
    verdicts.push(status.result);
  }
  if (verdicts.includes("temperror")) throw new Refusal(451, "The DNS of your domain did not answer. Try again.");
  throw new Refusal(550, "Neither DKIM nor SPF passes for the domain of the From address.");
}
