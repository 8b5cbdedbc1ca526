// What the player's commands share.
import type { Command } from "commander";
import type { Address } from "viem";
import type { OracleClientOptions } from "../client/oracle.ts";
import { createPlayer, type Player, type Transfer } from "../client/player/player.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { Problem } from "../protocol/problems.ts";
import { chainErrorOf } from "../rpc/errors.ts";
import { loadAccount, needKey } from "../settings/keys/load.ts";
import { CHAIN_NEEDS, need, type Use, when } from "../settings/needs.ts";
import type { Settings } from "../settings/settings.ts";
import { command, connectChain, type Flags, jsonOption, oracleOptions } from "./command.ts";

export const playerCommand = (name: string, description: string, uses: Use[] = []): Command =>
  command(name, description, [
    ...CHAIN_NEEDS,
    ...uses,
    when((flags) => flags.relay, need("oracleUrl")),
    needKey(["player"]),
  ])
    .option("--relay", "sign it for the oracle to send, which takes no ETH")
    .addOption(jsonOption());

export const relayOf = (flags: Flags, settings: Settings): OracleClientOptions | undefined =>
  flags.relay ? oracleOptions(settings) : undefined;

export async function playerOf(settings: Settings, referees?: Address[]): Promise<Player> {
  const escrow = settings.required("escrow");
  const account = await loadAccount(settings, "player");
  const chain = await connectChain(settings);
  const oracle = settings.has("oracleUrl") ? oracleOptions(settings) : undefined;
  return createPlayer({ chain, escrow, referees, account, oracle });
}

/** A check of the player's own has said no. A problem has its own hint, and a provider's fault is not about the game. */
export const isOwnRefusal = (error: unknown): boolean => !(error instanceof Problem) && !chainErrorOf(error);

export const describeTransfer = (verb: string, { amount, transactionHash }: Transfer): string =>
  `${verb} ${formatUsdc(amount)} in transaction ${transactionHash}.`;
