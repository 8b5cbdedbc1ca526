import { Argument } from "commander";
import type { Hex } from "viem";
import { createOracleClient } from "../client/oracle.ts";
import { formatStray } from "../escrow/stray.ts";
import { EXCHANGE_WARNING, type ReturnDocument } from "../protocol/returns.ts";
import { need } from "../settings/needs.ts";
import { parseAs } from "../settings/settings.ts";
import { command, type Flags, jsonOption, oracleOptions, settingsOf } from "./command.ts";
import { parseHash } from "./hashes.ts";
import { report, table } from "./terminal.ts";

export const transferArgument = (name: string): Argument =>
  new Argument(name, "the hash of the transaction that made the transfer").argParser((text) =>
    parseAs("The transaction", text, parseHash),
  );

export function describeReturns(returns: ReturnDocument[]): string[] {
  const rows = returns.map((one) => [formatStray(one), one.wallet, one.status, one.transferHash]);
  return table([["Amount", "Back to", "Status", "Transfer"], ...rows]);
}

export const requestReturn = command("return", "Ask for money back that was sent to the escrow by a plain transfer.", [
  need("oracleUrl"),
])
  .addArgument(transferArgument("<transaction>"))
  .addOption(jsonOption())
  .action(async (hash: Hex, flags: Flags) => {
    const returns = await createOracleClient(oracleOptions(settingsOf(flags))).requestReturn(hash);
    const isOver = returns.every(({ status }) => status === "returned");
    const next = ["A person approves each return. Run this again to see how far it has come.", EXCHANGE_WARNING];
    report(flags, { returns }, [...describeReturns(returns), ...(isOver ? [] : next)]);
  });
