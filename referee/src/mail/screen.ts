// A first look at a mail's bytes, before any library parses them.
import { Refusal } from "./refusal.ts";

/** The parsers' time grows with each of these, and for some as its square. */
export const MOST = {
  headerBytes: 64 * 1024,
  headerLines: 1_000,
  /** Of all the headers that hold addresses, together. */
  addressBytes: 8 * 1024,
  /** Each one can have the whole body hashed again. */
  signatures: 6,
  /** Of one DKIM or ARC header. */
  signatureBytes: 4 * 1024,
  lines: 10_000,
  /** Of one record in the sender's DNS. A longer one is passed over. */
  recordBytes: 4 * 1024,
};

const ADDRESS_HEADERS = ["from", "sender", "to", "cc", "bcc", "reply-to", "return-path", "delivered-to"];
/** With two of one of these, a signature could cover one while the referee reads the other. */
const SINGLE_HEADERS = ["to", "cc", "subject", "message-id", "in-reply-to", "date", "content-type"];

interface Header {
  /** In lower case. */
  name: string;
  value: string;
}

/** The headers' text. Where that is over the limit, this is only enough of it to tell. */
const headOf = (raw: Buffer): string =>
  raw.toString("latin1", 0, MOST.headerBytes + "\n\r\n".length).split(/\n\r?\n/, 1)[0] as string;

/** A header goes on over each line that begins with white space. */
export const headersIn = (head: string): Header[] =>
  head.split(/\n(?![ \t]|$)/).map((header) => {
    const [name = "", ...rest] = header.split(":");
    return { name: name.toLowerCase(), value: rest.join(":") };
  });

export const hasTooManyLines = (text: string, most = MOST.lines): boolean =>
  text.split(/\r\n?|\n/, most + 1).length > most;

/** Throws a `Refusal` for a mail that is past a limit, or that two parsers could read in two ways. */
export function screen(raw: Buffer): void {
  const head = headOf(raw);
  if (head.length > MOST.headerBytes || hasTooManyLines(head, MOST.headerLines))
    throw new Refusal(
      552,
      `A mail's headers may have at most ${MOST.headerBytes} bytes, in ${MOST.headerLines} lines.`,
    );
  if (hasTooManyLines(raw.toString("latin1"))) throw new Refusal(552, `A mail may have at most ${MOST.lines} lines.`);

  const headers = headersIn(head);
  // The DKIM library takes any other line for more of the header above it, and the MIME library does not.
  if (/(?:^|\n)(?![!-9;-~]+:|[ \t]|$)/.test(head))
    throw new Refusal(550, "Each header line must begin with a name and a colon, or with white space.");

  const named = (...names: string[]): Header[] => headers.filter(({ name }) => names.includes(name));
  const addressBytes = named(...ADDRESS_HEADERS).reduce((sum, { value }) => sum + value.length, 0);
  if (addressBytes > MOST.addressBytes)
    throw new Refusal(552, `From, To, Cc and the like may have at most ${MOST.addressBytes} bytes together.`);
  if (named("dkim-signature").length > MOST.signatures)
    throw new Refusal(550, `A mail may have at most ${MOST.signatures} DKIM signatures.`);
  if (headers.some(({ name, value }) => /^(dkim|arc)-/.test(name) && value.length > MOST.signatureBytes))
    throw new Refusal(552, `A DKIM or ARC header may have at most ${MOST.signatureBytes} bytes.`);
  const repeated = SINGLE_HEADERS.find((name) => named(name).length > 1);
  if (repeated) throw new Refusal(550, `The mail has more than one ${repeated} header. Send one.`);
}

/** What a mail says of itself in one header, unchecked. It is cut short, so that it is cheap to search. */
export const claimIn = (raw: Buffer, header: string): string =>
  headersIn(headOf(raw))
    .find(({ name }) => name === header)
    ?.value.slice(0, 500) ?? "";

/** Whether a mail says that it is a server's report on a delivery. Anyone can forge one. */
export function isBounce(raw: Buffer): boolean {
  return headersIn(headOf(raw)).some(
    ({ name, value }) =>
      (name === "content-type" && /^\s*multipart\/report/i.test(value)) ||
      (name === "from" && /(^|<)mailer-daemon(@|>|$)/i.test(value.trim())) ||
      name === "x-failed-recipients",
  );
}
