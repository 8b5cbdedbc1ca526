// What the player's commands share.
import type { Command } from "commander";
import { loadSettings } from "../app/settings.ts";
import { createPlayer, type Player, type Transfer } from "../client/player.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { CHAIN_SETTINGS, command, connectChain, type Flags, jsonOption } from "./command.ts";
import { keySettings, loadAccount } from "./keys.ts";
import { report } from "./terminal.ts";

export const playerCommand = (name: string, description: string): Command =>
  command(name, description, [...CHAIN_SETTINGS, ...keySettings("player")]).addOption(jsonOption());

export async function playerOf(flags: Flags): Promise<Player> {
  const settings = loadSettings(flags);
  const escrow = settings.required("escrow");
  const account = await loadAccount(settings, "player");
  return createPlayer({ chain: await connectChain(settings), escrow, account });
}

export function reportTransfer(flags: Flags, verb: string, transfer: Transfer): void {
  report(flags, transfer, [`${verb} ${formatUsdc(transfer.amount)} in transaction ${transfer.transactionHash}.`]);
}
