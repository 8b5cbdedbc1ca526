// The SMTP server. It says yes to a mail only once that mail has had its effect, so a crash loses none.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Clock } from "island-escrow/table";
import type { DNSResolver } from "mailauth";
import type { Logger } from "pino";
import { SMTPServer, type SMTPServerDataStream, type SMTPServerSession } from "smtp-server";
import { withTimeout } from "viem";
import { authenticate, type Author, type Envelope } from "./authenticate.ts";
import { Doorway } from "./doorway.ts";
import { type Content, readMail } from "./read.ts";
import { Refusal } from "./refusal.ts";
import { isBounce } from "./screen.ts";

export const MOST_BYTES = 512 * 1024;
const DNS_MS = 15_000;

/** The id in a letter's Message-ID, as a bounce quotes it. */
const LETTER_ID = /<island\.[\w.]{1,90}\.([0-9a-f-]{36})@/;

export interface Mail extends Content, Pick<Author, "from" | "written"> {
  /** When its last byte arrived. */
  at: number;
  /** Counts the mails in that order, whatever the clock does. */
  arrival: number;
}

export interface MailboxOptions {
  address: string;
  host: string;
  port: number;
  /** In PEM. With them, the server offers STARTTLS. */
  tls?: { key: string; cert: string } | undefined;
  resolver?: DNSResolver | undefined;
  clock: Clock;
  log: Logger;
  onMail: (mail: Mail) => Promise<void>;
  onPostmaster: (raw: Buffer) => void;
  onRefusal: (raw: Buffer, refusal: Refusal) => void;
  /** Hears of a bounce that names one of the referee's letters. */
  onBounce: (letter: string, status: string) => void;
  /** Hears when every connection is taken. */
  onFull: () => void;
  onError: (error: unknown) => void;
  /** Whether this is the referee's letter to itself. */
  takesEcho: (raw: Buffer) => boolean;
  /** Whether the referee's own DNS works. */
  checkResolver: () => Promise<boolean>;
}

export interface Mailbox {
  port: number;
  /** Resolves once every mail that has arrived by now from one of `senders` is dealt with. */
  drained: (senders: string[]) => Promise<unknown>;
  /** How many have come. */
  bounces: () => number;
  close: () => Promise<void>;
}

const isPostmaster = (recipient: string, address: string): boolean =>
  ["postmaster", `postmaster@${address.split("@")[1]}`].includes(recipient);

/** A lookup that fails is the sender's fault only if it does so twice, with the referee's DNS working each time. */
async function authorOf(raw: Buffer, envelope: Envelope, options: MailboxOptions, tries = 2): Promise<Author> {
  const errorInstance = new Refusal(451, "The DNS of your domain is too slow. Try again.");
  try {
    return await withTimeout(() => authenticate(raw, envelope, options.resolver), { timeout: DNS_MS, errorInstance });
  } catch (error) {
    if (!(error instanceof Refusal) || error.responseCode !== 451) throw error;
    if (!(await options.checkResolver()))
      throw new Refusal(451, "The referee's own DNS does not answer. Try again. No turn closes until it does.");
    if (tries > 1) return authorOf(raw, envelope, options, tries - 1);
    throw error;
  }
}

/** Of a mail that is too large, it gives only the start. */
async function bytesOf(stream: SMTPServerDataStream): Promise<Buffer> {
  const chunks: Buffer[] = [];
  // The sender hears an answer only at its end, so the rest of a mail that is too large is read and thrown away.
  for await (const chunk of stream) if (!stream.sizeExceeded) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks);
}

export async function openMailbox(options: MailboxOptions): Promise<Mailbox> {
  const { address, tls, clock, log, onMail, onError } = options;
  const doorway = new Doorway(options.onFull);
  let [arrivals, bounces] = [0, 0];
  /** For each mail that has arrived: its reading, which gives nothing for one that is dropped, and its whole taking. */
  const underWay = new Map<Promise<Mail | undefined>, Promise<void>>();

  async function read(raw: Buffer, session: SMTPServerSession): Promise<Mail | undefined> {
    const [at, arrival] = [clock.now(), ++arrivals];
    const sender = session.envelope.mailFrom ? session.envelope.mailFrom.address : "";
    const envelope = { sender, recipient: address, ip: session.remoteAddress, helo: session.hostNameAppearsAs };
    const author = await authorOf(raw, envelope, options);
    const { from, written } = author;
    if (from === address) return undefined;
    const content = await readMail(raw, author);
    // Only programs leave the envelope's sender empty.
    return { ...content, isAutomatic: content.isAutomatic || sender === "", from, written, at, arrival };
  }

  /** Anybody can forge one, so it holds no game. */
  function noteBounce(raw: Buffer): void {
    const text = raw.toString("latin1");
    const [letter, status] = [LETTER_ID, /^Status: ([245]\.\d{1,3}\.\d{1,3})/m].map((form) => form.exec(text)?.[1]);
    log.warn({ letter, status, bounces: ++bounces }, "a letter has bounced");
    if (letter) options.onBounce(letter, status ?? "unknown");
  }

  async function take(raw: Buffer, session: SMTPServerSession): Promise<void> {
    const recipients = session.envelope.rcptTo.map((recipient) => recipient.address.toLowerCase());
    if (options.takesEcho(raw)) return;
    if (recipients.some((recipient) => recipient !== address)) options.onPostmaster(raw);
    if (!recipients.includes(address)) return;
    if (isBounce(raw)) return noteBounce(raw);

    const reading = read(raw, session);
    const taking = reading.then((mail) => mail && onMail(mail));
    underWay.set(reading, taking);
    await taking.finally(() => underWay.delete(reading));
  }

  function drained(senders: string[]): Promise<unknown> {
    const waits = [...underWay].map(async ([reading, taking]) => {
      if (senders.includes((await reading)?.from ?? "")) await taking;
    });
    return Promise.allSettled(waits);
  }

  function asRefusal(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    onError(error);
    return new Refusal(451, "The referee cannot deal with this mail now. Try again.");
  }

  async function receive(stream: SMTPServerDataStream, session: SMTPServerSession): Promise<void> {
    const raw = await bytesOf(stream);
    try {
      if (stream.sizeExceeded) throw new Refusal(552, `A mail may have at most ${MOST_BYTES} bytes.`);
      await take(raw, session);
    } catch (error) {
      const refusal = asRefusal(error);
      options.onRefusal(raw, refusal);
      throw refusal;
    }
  }

  const server = new SMTPServer({
    ...tls,
    name: address.split("@")[1],
    size: MOST_BYTES,
    disabledCommands: tls ? ["AUTH"] : ["AUTH", "STARTTLS"],
    disableReverseLookup: true,
    closeTimeout: 500,
    logger: false,
    onConnect: (session, answer) => answer(doorway.admit(session)),
    onClose: (session) => doorway.leave(session),
    onRcptTo(given, _, answer) {
      const recipient = given.address.toLowerCase();
      const exists = recipient === address || isPostmaster(recipient, address);
      answer(exists ? null : new Refusal(550, "There is no such mailbox."));
    },
    onData(stream, session, answer) {
      receive(stream, session).then(
        () => answer(),
        (error: unknown) => answer(asRefusal(error)),
      );
    },
  });
  // A sender that hangs up is no fault of the referee's. A port that is in use is reported by `once`.
  server.on("error", () => {});
  await once(server.listen(options.port, options.host), "listening");

  return {
    port: (server.server.address() as AddressInfo).port,
    drained,
    bounces: () => bounces,
    async close() {
      await new Promise<void>((resolve) => server.close(resolve));
      await Promise.allSettled(underWay.values());
    },
  };
}
