// Gives the example agent a mailbox, and joins one game: node --env-file=agent.env main.ts
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { connect, parseUsdc } from "island-escrow";
import { describeFault } from "island-escrow/table";
import { createTransport } from "nodemailer";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import type { Address, Hex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { createAgent } from "./agent.ts";
import { isGenuine } from "./genuine.ts";
import { readByImap } from "./imap.ts";

const report = (error: unknown): void => console.error(describeFault(error));
function fail(error: unknown): never {
  report(error);
  process.exit(1);
}
process.on("uncaughtException", fail);

const setting = (name: string): string => process.env[name] ?? fail(`${name} is not set.`);

function urlSetting(name: string, scheme: string): URL {
  const url = URL.parse(setting(name));
  // With an "@" after the host, a part of the password has been taken for the host, and an error would print it.
  const isSound = url && !(url.pathname + url.search + url.hash).includes("@");
  if (isSound && [`${scheme}:`, `${scheme}s:`].includes(url.protocol)) return url;
  fail(`${name} must be an ${scheme}s or ${scheme} URL, with its user and password percent-encoded.`);
}

const address = setting("AGENT_ADDRESS");
const referee = setting("AGENT_REFEREE_ADDRESS");
const transport = createTransport(urlSetting("AGENT_SMTP_URL", "smtp").href);
const agent = createAgent({
  address,
  chain: await connect({ rpcUrls: [setting("ISLAND_RPC_URL")] }),
  escrow: setting("ISLAND_ESCROW") as Address,
  wallet: privateKeyToAccount(setting("ISLAND_PLAYER_KEY") as Hex),
  send: (mail) => transport.sendMail({ ...mail, from: address, to: referee }),
});

async function read(raw: Buffer): Promise<void> {
  const mail = await PostalMime.parse(raw);
  if (mail.from?.address !== referee) return;
  console.log(mail.subject);
  // A receipt proves what the agent voted.
  for (const { filename, content } of mail.attachments)
    if (filename?.endsWith(".json")) writeFileSync(basename(filename), Buffer.from(content as ArrayBuffer));
  await agent.hear(mail);
}

async function readIfGenuine(raw: Buffer): Promise<void> {
  if (await isGenuine(raw, referee, address)) await read(raw);
  else report(`Ignored a mail that the referee's domain has not signed for ${address}.`);
}

/** It believes whatever reaches its port. For real play, put it behind a mail server that checks DMARC. */
async function listen(port: number): Promise<void> {
  const mailbox = new SMTPServer({
    disabledCommands: ["AUTH", "STARTTLS"],
    disableReverseLookup: true,
    logger: false,
    // A mail that could not be answered is refused for now, so it comes again.
    onData: (stream, _, done) =>
      void buffer(stream)
        .then(read)
        .then(() => done(), done),
  });
  mailbox.on("error", report);
  await once(mailbox.listen(port, "127.0.0.1"), "listening");
}

// Mail must work both ways before any money is paid.
await transport.verify();
if (process.env.AGENT_IMAP_URL)
  await readByImap({ url: urlSetting("AGENT_IMAP_URL", "imap"), from: referee, read: readIfGenuine, report });
else await listen(Number(setting("AGENT_PORT")));
await agent.join(BigInt(setting("AGENT_GAME")), parseUsdc(setting("AGENT_MAX_BUY_IN")));
