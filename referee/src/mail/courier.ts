// Hands the outbox's letters to the relay, signed with DKIM, and tries again until the relay has each one.
import type { Clock } from "island-escrow/table";
import { createTransport, type NodemailerError, type SendMailOptions } from "nodemailer";
import pMap from "p-map";
import type { Logger } from "pino";
import { HOUR_MS, MINUTE_MS } from "../game/time.ts";
import type { Outbox, Posted } from "../store/outbox.ts";

const CONNECTIONS = 8;
const BATCH = 500;
const FIRST_RETRY_MS = 1_000;
const GIVE_UP_MS = 48 * HOUR_MS;

export interface CourierOptions {
  address: string;
  /** The mail server that delivers for the referee, as an `smtp:` or `smtps:` URL. */
  relayUrl: string;
  dkim: { selector: string; privateKey: string };
  outbox: Outbox;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  onError: (error: unknown) => void;
}

/** The relay has refused this one letter for good. Any other fault, such as a wrong password, may be put right. */
const isFinal = ({ responseCode = 0, command }: NodemailerError): boolean =>
  responseCode >= 500 && (command === "RCPT TO" || command === "DATA");

/** Runs until the signal aborts. */
export async function runCourier(options: CourierOptions): Promise<void> {
  const { address, outbox, clock, log, signal, onError } = options;
  const domain = address.split("@")[1] as string;
  const transport = createTransport({
    url: options.relayUrl,
    pool: true,
    maxConnections: CONNECTIONS,
    connectionTimeout: 10_000,
    socketTimeout: MINUTE_MS,
    dkim: { domainName: domain, keySelector: options.dkim.selector, privateKey: options.dkim.privateKey },
  });

  /** A letter that is sent again after a crash has the same Message-ID, so that its reader can tell. */
  const mailOf = ({ id, letter: { to, subject, text, tag, attachment } }: Posted): SendMailOptions => ({
    from: { name: "The Island", address },
    to: { name: "", address: to },
    subject: tag ? `[Island ${tag}] ${subject}` : subject,
    messageId: `<island.${tag ?? "note"}.${id}@${domain}>`,
    headers: { "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "OOF, DR, RN, NRN" },
    text,
    attachments: attachment ? [attachment] : [],
  });

  async function deliver(posted: Posted): Promise<void> {
    if (signal.aborted) return;
    const fault = await transport.sendMail(mailOf(posted)).then(
      () => undefined,
      (error: NodemailerError) => error,
    );
    const now = clock.now();
    if (!fault) return outbox.close(posted.id, "sent", now);

    const givesUp = isFinal(fault) || now > posted.postedAt + GIVE_UP_MS;
    // The fault's own message may name the relay or the player.
    log.warn(
      { letter: posted.id, code: fault.code, status: fault.responseCode, givesUp },
      "the relay did not take a letter",
    );
    if (givesUp) outbox.close(posted.id, "failed", now);
    else outbox.postpone(posted.id, now + Math.min(FIRST_RETRY_MS * 2 ** posted.attempts, MINUTE_MS));
  }

  /** One player's letters go in order. */
  async function deliverDue(): Promise<void> {
    const byPlayer = Map.groupBy(outbox.due(clock.now(), BATCH), ({ letter }) => letter.to);
    const inOrder = (letters: Posted[]): Promise<unknown> => pMap(letters, deliver, { concurrency: 1 });
    await pMap(byPlayer.values(), inOrder, { concurrency: CONNECTIONS });
  }

  let news = new AbortController();
  const wake = (): void => news.abort();
  outbox.on("posted", wake);
  signal.addEventListener("abort", wake);
  while (!signal.aborted) {
    news = new AbortController();
    const waitMs = await deliverDue()
      .then(() => Math.min(outbox.nextDueAt() - clock.now(), MINUTE_MS))
      .catch((error: unknown) => {
        onError(error);
        return FIRST_RETRY_MS;
      });
    await clock.sleep(waitMs, news.signal).catch(() => {});
  }
  transport.close();
}
