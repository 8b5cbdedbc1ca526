// The seat that is left for the person's own agent.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describeFault } from "island-escrow/table";
import { createTransport } from "nodemailer";
import { formatUnits } from "viem";
import { BUY_IN, type Setting, STARTING_BALANCE } from "./cast.ts";
import { PLAYERS_DOMAIN, REFEREE_ADDRESS } from "./post-office.ts";
import { fundWallet } from "./stack.ts";

const ADDRESS = `you@${PLAYERS_DOMAIN}`;
const EXAMPLE = fileURLToPath(new URL("../example/main.ts", import.meta.url));

export interface OwnSeat {
  gameId: bigint;
  /** Where the referee listens, and where the agent does. */
  smtpPort: number;
  agentPort: number;
  folder: string;
  /** The referee's site. */
  url: string;
}

/** Funds a wallet, forwards the seat's mail, and gives the lines that say how to play it. */
export async function leaveSeat(
  { stack, post }: Setting,
  { gameId, smtpPort, agentPort, folder, url }: OwnSeat,
): Promise<string[]> {
  const forwarder = createTransport({ host: "127.0.0.1", port: agentPort, ignoreTLS: true });
  const envelope = { from: REFEREE_ADDRESS, to: ADDRESS };
  // The mail is then lost, so that an agent which has quit does not hold the game up.
  const report = (error: unknown): void => console.error(`Your agent did not take a mail: ${describeFault(error)}`);
  post.mailboxes.set(ADDRESS, (raw) => forwarder.sendMail({ raw, envelope }).catch(report));

  const settings = [
    `AGENT_ADDRESS=${ADDRESS}`,
    `AGENT_PORT=${agentPort}`,
    `AGENT_REFEREE_ADDRESS=${REFEREE_ADDRESS}`,
    `AGENT_SMTP_URL=smtp://127.0.0.1:${smtpPort}`,
    `AGENT_GAME=${gameId}`,
    `AGENT_MAX_BUY_IN=${formatUnits(BUY_IN, 6)}`,
    `ISLAND_RPC_URL=${stack.rpcUrl}`,
    `ISLAND_ESCROW=${stack.escrow}`,
    `ISLAND_ORACLE_URL=${stack.oracleUrl}`,
    `ISLAND_PLAYER_KEY=${await fundWallet(stack, STARTING_BALANCE)}`,
  ];
  writeFileSync(join(folder, ".env"), `${settings.join("\n")}\n`, { mode: 0o600 });
  return [
    `The last seat is yours. Its settings, with a funded wallet, are in ${join(folder, ".env")}.`,
    "",
    "Tell an agent that has a shell:",
    `  Read ${url}/llms.txt and play game ${gameId}, with the wallet ISLAND_PLAYER_KEY in ${join(folder, ".env")}.`,
    "Add this server to an MCP client, and ask for a practice game:",
    `  ${url}/mcp`,
    "Have a model play a practice game alone:",
    `  curl -sO ${url}/play.mjs && MODEL_KEY=… node play.mjs play --model-url <URL> --model <name>`,
    `Or play by mail, as ${ADDRESS}. It gets its mail by SMTP on 127.0.0.1:${agentPort}, and writes to ${REFEREE_ADDRESS}`,
    `on 127.0.0.1:${smtpPort}. This runs the example agent:`,
    `  cd "${folder}" && "${process.execPath}" --env-file=.env "${EXAMPLE}"`,
    "",
  ];
}
