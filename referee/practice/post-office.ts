// The rest of the world's mail, on this machine: a DNS of its own, and the relay that takes the referee's letters.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { DNSResolver } from "mailauth";
import { createTransport } from "nodemailer";
import { SMTPServer, type SMTPServerSession } from "smtp-server";
import { dkimRecordOf, newDkimKey } from "../src/mail/dkim-key.ts";
import { Refusal } from "../src/mail/refusal.ts";

export const REFEREE_ADDRESS = "island@island.test";
export const PLAYERS_DOMAIN = "players.test";
const SELECTOR = "practice";

/** TXT records, by name. */
export type Zone = Record<string, string[]>;

export function resolverOf(zone: Zone): DNSResolver {
  return (name, type) => {
    const record = type === "TXT" && Object.hasOwn(zone, name) ? zone[name] : undefined;
    if (record) return Promise.resolve([record]);
    return Promise.reject(Object.assign(new Error("There is no such record."), { code: "ENOTFOUND" }));
  };
}

export interface PostOffice {
  relayUrl: string;
  zone: Zone;
  /** The key of both domains. */
  dkim: { selector: string; privateKey: string };
  /** By address, what takes a mail for it. Where that throws, the relay asks for the mail to be sent again. */
  mailboxes: Map<string, (raw: Buffer) => Promise<unknown>>;
  /** While it is set, the relay gives this answer to every mail. */
  refusal: Refusal | undefined;
  /** Says where the referee takes mail, as an MX record would. */
  routeTo: (smtpPort: number) => void;
  close: () => Promise<void>;
}

export async function openPostOffice(): Promise<PostOffice> {
  const privateKey = newDkimKey();
  const mailboxes: PostOffice["mailboxes"] = new Map([[REFEREE_ADDRESS, () => Promise.resolve()]]);

  async function deliver(raw: Buffer, { envelope }: SMTPServerSession): Promise<Refusal | null> {
    if (post.refusal) return post.refusal;
    const mailbox = mailboxes.get(envelope.rcptTo[0]?.address ?? "");
    if (!mailbox) return new Refusal(550, "There is no such mailbox.");
    return mailbox(raw).then(
      () => null,
      (error: unknown) => (error instanceof Refusal ? error : new Refusal(451, "That mailbox is away.")),
    );
  }
  const relay = new SMTPServer({
    disabledCommands: ["AUTH", "STARTTLS"],
    disableReverseLookup: true,
    closeTimeout: 100,
    logger: false,
    onData: (stream, session, answer) =>
      void buffer(stream)
        .then((raw) => deliver(raw, session))
        .then(answer, answer),
  });
  // A referee that is killed hangs up.
  relay.on("error", () => {});
  await once(relay.listen(0, "127.0.0.1"), "listening");

  function routeTo(port: number): void {
    const transport = createTransport({ host: "127.0.0.1", port });
    const envelope = { from: REFEREE_ADDRESS, to: REFEREE_ADDRESS };
    // A real relay too says yes before it knows whether it can deliver.
    const forward = (raw: Buffer): void => void transport.sendMail({ raw, envelope }).catch(() => {});
    mailboxes.set(REFEREE_ADDRESS, (raw) => Promise.resolve(forward(raw)));
  }

  const post: PostOffice = {
    relayUrl: `smtp://127.0.0.1:${(relay.server.address() as AddressInfo).port}`,
    zone: {
      [PLAYERS_DOMAIN]: ["v=spf1 ip4:127.0.0.1 -all"],
      [`${SELECTOR}._domainkey.${PLAYERS_DOMAIN}`]: dkimRecordOf(privateKey),
      [`${SELECTOR}._domainkey.island.test`]: dkimRecordOf(privateKey),
    },
    dkim: { selector: SELECTOR, privateKey },
    mailboxes,
    refusal: undefined,
    routeTo,
    close: () => new Promise((resolve) => relay.close(resolve)),
  };
  return post;
}
