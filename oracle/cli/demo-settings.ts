// What `demo --keep` prints, so that every other command can be tried on its chain.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Stage } from "../demo/stage.ts";
import { formatUsdc, parseUsdc } from "../protocol/amounts.ts";
import { say } from "./terminal.ts";

const PLAYERS_MONEY = parseUsdc("100");
const OTHER_PLAYERS = [2, 3, 4, 5, 6];

/** Both a shell and the reader of .env take what is between single quotes as it is. */
const quoted = (path: string): string => (/^[\w/.-]+$/.test(path) ? path : `'${path}'`);

export async function showSettings(stage: Stage): Promise<void> {
  // Not the running oracle's key, since a second user of that would take its nonces.
  const operator = await stage.fund(0n);
  const player = await stage.fund(PLAYERS_MONEY);
  const others: string[] = [];
  for (const number of OTHER_PLAYERS) {
    const { address, key } = await stage.fund(PLAYERS_MONEY);
    others.push(`PLAYER_${number}=${address}`, `PLAYER_${number}_KEY=${key}`);
  }
  const shared = [
    "ISLAND_NETWORK=local",
    `ISLAND_RPC_URL=${stage.rpcUrl}`,
    `ISLAND_ESCROW=${stage.escrow}`,
    `ISLAND_ORACLE_URL=${stage.url}`,
    `ISLAND_REFEREES=${stage.referee.address}`,
    `ISLAND_DATABASE=${quoted(stage.database)}`,
  ];
  const oraclesOwn = [...shared, `ISLAND_OPERATOR_KEY=${stage.operator.key}`, "ISLAND_RELAY=true", "ISLAND_PORT=0", ""];
  writeFileSync(join(stage.folder, ".env"), oraclesOwn.join("\n"), { mode: 0o600 });

  say(
    "",
    "# The chain and the oracle run until Ctrl-C. To use the other commands on them, save these lines as .env.",
    `# The keys were made for this chain alone. The player, ${player.address}, has ${formatUsdc(PLAYERS_MONEY)}.`,
    "# So have the numbered players. `island-escrow fund <address>` gives any other wallet as much.",
    "# doctor, serve and rotate need this oracle's own key, which must never be beside the approver's. It is in:",
    `#   cd ${quoted(stage.folder)}`,
    "# The operator's key below is another. It has the ETH for an escrow of your own (docs/operator.md):",
    `#   island-escrow deploy --token ${stage.token} --fee-recipient ${stage.house} --approver ${stage.approver.address}`,
    ...others,
    ...shared,
    `ISLAND_OPERATOR_KEY=${operator.key}`,
    `ISLAND_REFEREE_KEY=${stage.referee.key}`,
    `ISLAND_APPROVER_KEY=${stage.approver.key}`,
    `ISLAND_PLAYER_KEY=${player.key}`,
  );
}
