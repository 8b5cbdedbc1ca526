// Gives the example agent a mailbox, and joins one game: node --env-file=agent.env main.ts
// It believes whatever reaches its port. For real play, put it behind a mail server that checks DMARC.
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

function fail(error: unknown): never {
  console.error(describeFault(error));
  process.exit(1);
}
process.on("uncaughtException", fail);

const setting = (name: string): string => process.env[name] ?? fail(`${name} is not set.`);

const address = setting("AGENT_ADDRESS");
const referee = setting("AGENT_REFEREE_ADDRESS");
const transport = createTransport(setting("AGENT_SMTP_URL"));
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
mailbox.on("error", (error) => console.error(describeFault(error)));
await once(mailbox.listen(Number(setting("AGENT_PORT")), "127.0.0.1"), "listening");
await agent.join(BigInt(setting("AGENT_GAME")), parseUsdc(setting("AGENT_MAX_BUY_IN")));
