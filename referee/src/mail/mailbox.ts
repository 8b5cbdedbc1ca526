// The SMTP server. It says yes to a mail only once that mail has had its effect, so a crash loses none.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Clock } from "island-escrow/table";
import type { DNSResolver } from "mailauth";
import { SMTPServer, type SMTPServerDataStream, type SMTPServerSession } from "smtp-server";
import { withTimeout } from "viem";
import { authenticate } from "./authenticate.ts";
import { Doorway } from "./doorway.ts";
import { type Content, readMail } from "./read.ts";
import { Refusal } from "./refusal.ts";

export const MOST_BYTES = 512 * 1024;
const DNS_MS = 15_000;

export interface Mail extends Content {
  /** Authenticated, and in lower case. */
  from: string;
  /** When its last byte arrived. */
  at: number;
}

export interface MailboxOptions {
  address: string;
  host: string;
  port: number;
  /** In PEM. With them, the server offers STARTTLS. */
  tls?: { key: string; cert: string } | undefined;
  resolver?: DNSResolver | undefined;
  clock: Clock;
  onMail: (mail: Mail) => Promise<void>;
  onError: (error: unknown) => void;
}

export interface Mailbox {
  port: number;
  /** Resolves once every mail that has arrived by now from one of `senders` is dealt with. */
  drained: (senders: string[]) => Promise<unknown>;
  /** Whether it has had to turn senders away, at that moment or later. */
  wasFullSince: (moment: number) => boolean;
  close: () => Promise<void>;
}

async function bytesOf(stream: SMTPServerDataStream): Promise<Buffer> {
  const chunks: Buffer[] = [];
  // The sender hears an answer only at its end, so the rest of a mail that is too large is read and thrown away.
  for await (const chunk of stream) if (!stream.sizeExceeded) chunks.push(chunk as Buffer);
  if (stream.sizeExceeded) throw new Refusal(552, `A mail may have at most ${MOST_BYTES} bytes.`);
  return Buffer.concat(chunks);
}

export async function openMailbox(options: MailboxOptions): Promise<Mailbox> {
  const { address, tls, resolver, clock, onMail, onError } = options;
  const doorway = new Doorway(clock);
  /** For each mail that has arrived: its reading, which gives nothing for one that is dropped, and its whole taking. */
  const underWay = new Map<Promise<Mail | undefined>, Promise<void>>();

  async function read(raw: Buffer, session: SMTPServerSession): Promise<Mail | undefined> {
    const at = clock.now();
    const sender = session.envelope.mailFrom ? session.envelope.mailFrom.address : "";
    if (sender === "") return undefined;
    const envelope = { sender, recipient: address, ip: session.remoteAddress, helo: session.hostNameAppearsAs };
    const errorInstance = new Refusal(451, "The DNS of your domain is too slow. Try again.");
    const author = await withTimeout(() => authenticate(raw, envelope, resolver), { timeout: DNS_MS, errorInstance });
    const content = await readMail(raw, author);
    return content.isBounce || author.from === address ? undefined : { ...content, from: author.from, at };
  }

  async function receive(stream: SMTPServerDataStream, session: SMTPServerSession): Promise<void> {
    const reading = read(await bytesOf(stream), session);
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
    onRcptTo: (recipient, _, answer) =>
      answer(recipient.address.toLowerCase() === address ? null : new Refusal(550, "There is no such mailbox.")),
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
    wasFullSince: (moment) => doorway.lastFullAt >= moment,
    async close() {
      await new Promise<void>((resolve) => server.close(resolve));
      await Promise.allSettled(underWay.values());
    },
  };
}
