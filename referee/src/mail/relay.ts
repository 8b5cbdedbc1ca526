// The mail server that delivers for the referee, and the form in which a letter is handed to it.
import { createTransport, type SendMailOptions } from "nodemailer";
import type { Letter } from "../game/letter.ts";
import { MINUTE_MS } from "../game/time.ts";

export const LETTERS_AT_ONCE = 8;

export interface RelayOptions {
  /** The referee's mail address. */
  address: string;
  /** An `smtp:` or `smtps:` URL. */
  relayUrl: string;
  /** Without a key, the signing is left to the relay. */
  dkim?: { selector: string; privateKey: string } | undefined;
}

export interface Relay {
  /** Resolves once the relay has the letter. One that is sent again has the same `id`, so that its reader can tell. */
  send: (letter: Letter, id: string) => Promise<unknown>;
  close: () => void;
}

/** Agents' mail adapters drop mail with these unread. So only a letter that nobody has asked for has them. */
const AUTOMATIC = { "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "OOF, DR, RN, NRN" };

export function openRelay({ address, relayUrl, dkim }: RelayOptions): Relay {
  const domain = address.split("@")[1] as string;
  const transport = createTransport({
    url: relayUrl,
    pool: true,
    // One is for the probe.
    maxConnections: LETTERS_AT_ONCE + 1,
    connectionTimeout: 10_000,
    socketTimeout: MINUTE_MS,
    dkim: dkim && {
      domainName: domain,
      keySelector: dkim.selector,
      privateKey: dkim.privateKey,
      // Amazon SES writes both anew.
      skipFields: "date:message-id",
    },
  });

  function mailOf({ to, subject, text, tag, attachment, isAutomatic }: Letter, id: string): SendMailOptions {
    const messageId = `<island.${tag ?? "note"}.${id}@${domain}>`;
    return {
      from: { name: "The Island", address },
      to: { name: "", address: to },
      subject: tag ? `[Island ${tag}] ${subject}` : subject,
      messageId,
      // A reply brings it back, even where the relay has given the letter another id.
      references: tag && messageId,
      headers: isAutomatic ? AUTOMATIC : {},
      text,
      attachments: attachment ? [attachment] : [],
    };
  }

  return { send: (letter, id) => transport.sendMail(mailOf(letter, id)), close: () => transport.close() };
}
