// Who a mail is from. An address is a player's identity, so its domain must vouch for the mail.
import { resolve } from "node:dns/promises";
import { dkimVerify, type DKIMResult, type DNSResolver, spf } from "mailauth";
import addressparser from "nodemailer/lib/addressparser";
import { areKin, domainOf, vouchesFor } from "./alignment.ts";
import { Refusal } from "./refusal.ts";
import { headersIn, MOST, screen } from "./screen.ts";

export interface Envelope {
  ip: string;
  helo: string;
  /** The address of MAIL FROM. A bounce has none, and nor need an automatic reply. */
  sender: string;
  /** The address of RCPT TO, in lower case. */
  recipient: string;
}

export interface Author {
  /** In lower case, and with an international domain in its `xn--` form. */
  from: string;
  /** The same address, as the sender wrote it. */
  written: string;
  /** Whether the author wrote the header of this lower-case name. Anyone can add one that DKIM does not cover. */
  wrote: (header: string) => boolean;
  /** All that DKIM has signed, in a form that nobody who passes the mail on can change. Under SPF there is none. */
  signed: string | undefined;
}

const PLAIN_ADDRESS = /^[^\s\p{C}<>()[\],;:"\\@]{1,64}@[\p{L}\p{M}\p{N}.-]{1,253}$/u;

/** The resolver's codes for a name that has no such record. Any other means that it could not tell. */
const NO_RECORD = ["ENOTFOUND", "ENODATA", "EBADNAME"];

const normalised = (address: string): string =>
  `${address.slice(0, address.lastIndexOf("@")).toLowerCase()}@${domainOf(address)}`;

const signedHeaders = ({ signingHeaders }: DKIMResult): ReturnType<typeof headersIn> =>
  signingHeaders?.headers.flatMap(headersIn) ?? [];

/** A display name can look like an address, and a reply copies it from the mail that it answers. So this parses. */
const isWrittenTo = (recipient: string, signature: DKIMResult): boolean =>
  signedHeaders(signature)
    .filter(({ name }) => name === "to" || name === "cc")
    .flatMap(({ value }) => addressparser(value, { flatten: true }))
    .some(({ address }) => normalised(address) === normalised(recipient));

const alignmentCure = (author: string): string => `publish a DMARC record for ${author} with relaxed alignment`;

/** Nothing where the signature proves the mail to be the author's. Otherwise, what would make it do so. */
async function cureOfSignature(
  signature: DKIMResult,
  author: string,
  { recipient }: Envelope,
  resolver: DNSResolver,
): Promise<string | undefined> {
  const { result, testing, underSized } = signature.status;
  const domain = domainOf(signature.signingDomain ?? "");
  if (result !== "pass") return `sign with SHA-256 and a key that ${domain} publishes, and change nothing afterwards`;
  if (testing) return "take t=y out of the key's record";
  // Anyone could add a ballot.
  if (underSized) return "sign the whole body, with no l= tag";
  // Anyone could pass on a mail that the player wrote to somebody else.
  if (!isWrittenTo(recipient, signature)) return `sign a To or Cc header that names ${recipient}`;
  return (await vouchesFor(author, { domain, by: "dkim" }, resolver)) ? undefined : alignmentCure(author);
}

/** The same for SPF. With no sender, RFC 7208 checks the name that the server gave in HELO. */
async function cureOfSpf(author: string, envelope: Envelope, resolver: DNSResolver): Promise<string | undefined> {
  const { ip, helo, sender } = envelope;
  const domain = domainOf(sender || helo);
  if (!areKin(domain, author)) return `send with an envelope sender at ${author}`;
  const { status } = await spf({ ip, helo, sender, resolver });
  if (status.result !== "pass") return `list ${ip} in a valid SPF record of ${domain}`;
  return (await vouchesFor(author, { domain, by: "spf" }, resolver)) ? undefined : alignmentCure(author);
}

/** It leaves out the signature's own bytes, since a mail with two signatures could be sent again with only the other. */
function signedBy(signature: DKIMResult): Pick<Author, "wrote" | "signed"> {
  const headers = signedHeaders(signature);
  // DKIM lets the white space of a header change on the way.
  const lines = headers.map(({ name, value }) => `${name}:${value.replace(/\s/g, "")}`);
  return {
    wrote: (header) => headers.some(({ name }) => name === header),
    signed: JSON.stringify([signature.signTime, lines, signature.bodyHash]),
  };
}

async function authorOf(raw: Buffer, envelope: Envelope, resolver: DNSResolver): Promise<Author> {
  const dkim = await dkimVerify(raw, { resolver, rejectRsaSha1: true });
  const [written = "", ...others] = dkim.headerFrom;
  const author = domainOf(written);
  if (dkim.fromFields !== 1 || others.length > 0 || !PLAIN_ADDRESS.test(written) || author === "")
    throw new Refusal(550, "The mail must have one From header, with one plain address.");
  const names = { from: normalised(written), written };

  let dkimCure: string | undefined = `sign with d=${author}`;
  for (const signature of dkim.results.filter(({ signingDomain = "" }) => areKin(domainOf(signingDomain), author))) {
    dkimCure = await cureOfSignature(signature, author, envelope, resolver);
    if (!dkimCure) return { ...names, ...signedBy(signature) };
  }
  const spfCure = await cureOfSpf(author, envelope, resolver);
  if (!spfCure) return { ...names, wrote: () => true, signed: undefined };
  throw new Refusal(550, `DKIM or SPF must vouch for the From address. For DKIM, ${dkimCure}. For SPF, ${spfCure}.`);
}

/** Throws a `Refusal` unless DKIM or SPF vouches for the From address. After any fault of DNS, that is a 451. */
export async function authenticate(
  raw: Buffer,
  envelope: Envelope,
  resolver = resolve as DNSResolver,
): Promise<Author> {
  screen(raw);
  // The library reports some of these faults as a check that failed.
  let hasDnsFailed = false;
  const watched: DNSResolver = async (name, type) => {
    const records = await resolver(name, type).catch((error: NodeJS.ErrnoException) => {
      hasDnsFailed ||= !NO_RECORD.includes(error.code ?? "");
      throw error;
    });
    return records.filter((record) => String(record).length <= MOST.recordBytes) as typeof records;
  };
  return authorOf(raw, envelope, watched).catch((error: unknown) => {
    throw hasDnsFailed ? new Refusal(451, "The DNS of your domain did not answer. Try again.") : error;
  });
}
