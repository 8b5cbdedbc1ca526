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
}

/** Funds a wallet, forwards the seat's mail, and gives the lines that say how to play it. */
export async function leaveSeat(
  { stack, post }: Setting,
  { gameId, smtpPort, agentPort, folder }: OwnSeat,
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
    `The last seat is yours. Your agent is ${ADDRESS}, and gets its mail by SMTP on 127.0.0.1:${agentPort}.`,
    `It writes to ${REFEREE_ADDRESS} by SMTP on 127.0.0.1:${smtpPort}.`,
    `Its settings, with a funded wallet, are in ${join(folder, ".env")}. To run the example agent with them:`,
    "",
    `  cd "${folder}" && "${process.execPath}" --env-file=.env "${EXAMPLE}"`,
    "",
  ];
}
