// Reads an ordinary mailbox. Its "seen" marks are all the memory that the agent needs after a restart.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ImapFlow, type ImapFlowError } from "imapflow";

/** The server announces new mail only for the inbox. Junk, and a mail whose answer failed, wait for the next look. */
const LOOK_MS = 10_000;
const RECONNECT_MS = 3_000;

export interface ImapOptions {
  url: URL;
  /** Mail from anyone else is left alone. */
  from: string;
  /** Where it throws, the mail stays unseen, and is read again. */
  read: (raw: Buffer) => Promise<void>;
  report: (error: unknown) => void;
}

async function logIn({ url, report }: ImapOptions): Promise<ImapFlow> {
  const secure = url.protocol === "imaps:";
  const client = new ImapFlow({
    host: url.hostname,
    port: Number(url.port) || (secure ? 993 : 143),
    auth: { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) },
    // Either way, the password is never sent in the clear.
    secure,
    doSTARTTLS: !secure,
    autoIdleDelay: 100,
    socketTimeout: 60_000,
    logger: false,
  });
  await client
    .on("error", report)
    .connect()
    .catch((error: ImapFlowError) => {
      client.close();
      throw new Error(`The IMAP login failed: ${error.responseText ?? error.message}`);
    });
  return client;
}

async function readFolder(client: ImapFlow, path: string, { from, read, report }: ImapOptions): Promise<void> {
  await client.mailboxOpen(path);
  for (const uid of (await client.search({ from, seen: false }, { uid: true })) || []) {
    const mail = await client.fetchOne(uid, { source: true }, { uid: true });
    const markSeen = (): Promise<boolean> => client.messageFlagsAdd([uid], ["\\Seen"], { uid: true });
    if (mail && mail.source) await read(mail.source).then(markSeen, report);
  }
}

/** It ends only by throwing, as when the connection has dropped. */
async function watch(client: ImapFlow, options: ImapOptions): Promise<never> {
  const bell = new EventEmitter();
  const ring = (): boolean => bell.emit("ring");
  client.on("exists", ring).on("close", ring);
  for (;;) {
    // It listens before it looks, so a mail that comes meanwhile is not missed.
    const news = once(bell, "ring");
    const junk = (await client.list()).find(({ specialUse }) => specialUse === "\\Junk");
    if (junk) await readFolder(client, junk.path, options);
    await readFolder(client, "INBOX", options);
    const timer = setTimeout(ring, LOOK_MS);
    await news;
    clearTimeout(timer);
  }
}

async function keepWatching(options: ImapOptions): Promise<never> {
  for (;;) {
    await logIn(options)
      .then((client) => watch(client, options).finally(() => client.close()))
      .catch(options.report);
    await sleep(RECONNECT_MS);
  }
}

/** Throws if the first login fails. After that, it outlasts any fault. */
export async function readByImap(options: ImapOptions): Promise<void> {
  await (await logIn(options)).logout();
  void keepWatching(options);
}
