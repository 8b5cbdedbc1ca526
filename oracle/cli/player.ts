// What the player's commands share.
import type { Command } from "commander";
import type { Address } from "viem";
import { loadAccount, needKey } from "../app/keys/load.ts";
import { CHAIN_NEEDS, type Use } from "../app/needs.ts";
import type { Settings } from "../app/settings.ts";
import { createPlayer, type Player, type Transfer } from "../client/player/player.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { command, connectChain, jsonOption } from "./command.ts";

export const playerCommand = (name: string, description: string, uses: Use[] = []): Command =>
  command(name, description, [...CHAIN_NEEDS, ...uses, needKey(["player"])]).addOption(jsonOption());

export async function playerOf(settings: Settings, referees?: Address[]): Promise<Player & { wallet: Address }> {
  const escrow = settings.required("escrow");
  const account = await loadAccount(settings, "player");
  const chain = await connectChain(settings);
  return { ...createPlayer({ chain, escrow, referees, account }), wallet: account.address };
}

export const describeTransfer = (verb: string, { amount, transactionHash }: Transfer): string =>
  `${verb} ${formatUsdc(amount)} in transaction ${transactionHash}.`;
