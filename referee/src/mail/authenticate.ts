// Who a mail is from. An address is a player's identity, so its domain must vouch for the mail.
import { dkimVerify, type DKIMResult, dmarc, type DNSResolver, spf } from "mailauth";
import { Refusal } from "./refusal.ts";

export interface Envelope {
  ip: string;
  helo: string;
  /** The address of MAIL FROM. A bounce has none. */
  sender: string;
  /** The address of RCPT TO, in lower case. */
  recipient: string;
}

export interface Author {
  /** In lower case. */
  from: string;
  /** The same address, in the letter case that the sender wrote. */
  written: string;
  /** Whether the author wrote the header of this lower-case name. Anyone can add one that DKIM does not cover. */
  wrote: (header: string) => boolean;
}

const PLAIN_ADDRESS = /^[^\s\p{C}<>()[\],;:"\\@]{1,64}@[a-z0-9.-]{1,253}$/u;

/** Each one can have the whole body hashed again. */
export const MOST_SIGNATURES = 6;
/** With two of one of these, a signature could cover one while the referee reads the other. */
const SINGLE_HEADERS = ["to", "cc", "subject", "message-id", "in-reply-to", "date", "content-type"];

function screenHeaders(raw: Buffer): void {
  const [head = ""] = raw.toString("latin1").split(/\n\r?\n/, 1);
  const count = (name: string): number => head.match(new RegExp(`^${name}\\s*:`, "gim"))?.length ?? 0;
  if (count("dkim-signature") > MOST_SIGNATURES)
    throw new Refusal(550, `A mail may have at most ${MOST_SIGNATURES} DKIM signatures.`);
  const repeated = SINGLE_HEADERS.find((name) => count(name) > 1);
  if (repeated) throw new Refusal(550, `The mail has more than one ${repeated} header.`);
}

/** A domain vouches for itself and for those under it. Two subdomains of one domain can be two players. */
const covers = (vouching: string, author: string): boolean => `.${author}`.endsWith(`.${vouching.toLowerCase()}`);

const signedLines = ({ signingHeaders }: DKIMResult): string[] =>
  signingHeaders?.headers.map((line) => line.toLowerCase()) ?? [];

/**
 * A signature of only the body's start would let anyone add a ballot. One that does not name the recipient would let
 * anyone pass on a mail that the player wrote to somebody else.
 */
function isConclusive(signature: DKIMResult, recipient: string): boolean {
  const recipients = signedLines(signature).filter((line) => /^(to|cc)\s*:/.test(line));
  const isNamed = recipients.some((line) => line.split(/[\s<>,;:]+/).includes(recipient));
  return signature.status.result === "pass" && !signature.status.underSized && isNamed;
}

/** A mail provider's bounce address often lies under the author's domain. That counts only where its DMARC says so. */
async function spfVerdict({ ip, helo, sender }: Envelope, from: string, resolver?: DNSResolver): Promise<string> {
  const [author, bounces] = [from, sender].map((address) => address.split("@").at(-1)?.toLowerCase()) as [
    string,
    string,
  ];
  if (!covers(bounces, author) && !covers(author, bounces)) return "none";
  const { status } = await spf({ ip, helo, sender, resolver });
  if (status.result !== "pass" || covers(bounces, author)) return status.result;
  const policy = await dmarc({ headerFrom: from, spfDomains: [bounces], resolver });
  return policy ? policy.status.result : "none";
}

/** Throws a `Refusal` unless DKIM or SPF passes for the domain of the From address. */
export async function authenticate(raw: Buffer, envelope: Envelope, resolver?: DNSResolver): Promise<Author> {
  screenHeaders(raw);
  const dkim = await dkimVerify(raw, { resolver, rejectRsaSha1: true });
  const [written = "", ...others] = dkim.headerFrom;
  const from = written.toLowerCase();
  if (dkim.fromFields !== 1 || others.length > 0 || !PLAIN_ADDRESS.test(from))
    throw new Refusal(550, "The mail must have one From header, with one plain address.");

  const author = from.split("@")[1] as string;
  const signatures = dkim.results.filter(({ signingDomain = "" }) => covers(signingDomain, author));
  const conclusive = signatures.find((signature) => isConclusive(signature, envelope.recipient));
  if (conclusive) {
    const names = signedLines(conclusive).map((line) => line.split(":")[0]?.trim());
    return { from, written, wrote: (header) => names.includes(header) };
  }

  const verdict = await spfVerdict(envelope, from, resolver);
  if (verdict === "pass") return { from, written, wrote: () => true };
  if ([verdict, ...signatures.map(({ status }) => status.result)].includes("temperror"))
    throw new Refusal(451, "The DNS of your domain did not answer. Try again.");
  throw new Refusal(550, "Neither SPF, nor a DKIM signature that covers the To header, passes for the From domain.");
}
