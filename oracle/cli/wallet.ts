import { Argument } from "commander";
import type { Address } from "viem";
import * as z from "zod";
import { createOracleClient } from "../client/oracle.ts";
import { formatUsdc, usdcDecimal } from "../protocol/amounts.ts";
import { type WalletGames, walletGamesSchema } from "../protocol/documents.ts";
import { loadAccount, needKey } from "../settings/keys/load.ts";
import { canWait, need } from "../settings/needs.ts";
import { parseAddress, parseAs } from "../settings/settings.ts";
import { afterOption, command, type Flags, jsonOption, oracleOptions, settingsOf } from "./command.ts";
import { report, table } from "./terminal.ts";

export const wallet = command(
  "wallet",
  "List a wallet's games, with what it paid, won, got back and can still claim.",
  [need("oracleUrl"), canWait(needKey(["player"], "give the wallet's address"))],
)
  .addArgument(
    new Argument("[address]", "the wallet (default: yours)").argParser((text) =>
      parseAs("The wallet", text, parseAddress),
    ),
  )
  .addOption(afterOption())
  .addOption(jsonOption())
  .action(async (given: Address | undefined, flags: Flags<{ after?: number }>) => {
    const settings = settingsOf(flags);
    const address = given ?? (await loadAccount(settings, "player")).address;
    const page = await createOracleClient(oracleOptions(settings)).walletGames(address, { after: flags.after });
    report(flags, z.encode(walletGamesSchema, page), describeWallet(page));
  });

function describeWallet({ wallet, credit, games, next }: WalletGames): string[] {
  const rows = games.map(({ gameId, status, title, paid, won, refunded, credit, refundable }) => [
    String(gameId),
    status,
    ...[paid, won, refunded, credit, refundable].map(usdcDecimal),
    title ?? "",
  ]);
  const heading = ["Game", "Status", "Paid", "Won", "Refunded", "To claim", "Refundable", "Title"];
  return [
    ...(rows.length > 0
      ? [`The games of ${wallet}, in USDC`, ...table([heading, ...rows])]
      : [`${wallet} has no games.`]),
    ...(next === null ? [] : [`There are more: add --after ${next}.`]),
    ...(credit > 0n
      ? [`USDC refused ${formatUsdc(credit)} of its payments. \`island-escrow claim\` collects that.`]
      : []),
  ];
}
