import { type Address, type Hex, withRetry } from "viem";
import * as decide from "../client/approver/decide.ts";
import { reviewReturns } from "../client/approver/returns.ts";
import type { Connected } from "../client/approver/signing-request.ts";
import { createOracleClient } from "../client/oracle.ts";
import { formatStray, isReturned } from "../escrow/stray.ts";
import { EXCHANGE_WARNING, type Return } from "../protocol/returns.ts";
import { UsageError } from "../settings/files.ts";
import { CHAIN_NEEDS, need } from "../settings/needs.ts";
import { parseAddress, wholeUpTo } from "../settings/settings.ts";
import { command, type Flags, jsonOption, option, oracleOptions, settingsOf } from "./command.ts";
import { describeReturns, transferArgument } from "./return.ts";
import { APPROVER_NEEDS, externalOption, openDesk, readPins, signatureOption, type SigningFlags } from "./signing.ts";
import { hasTerminal, note, report, requireYes, say, table } from "./terminal.ts";

type ReturnFlags = Flags<SigningFlags & { index?: number; confirm?: Address; wait: boolean }>;

export const approveReturn = command(
  "approve-return",
  "Check a plain transfer for yourself, and approve its return. With no transaction, list those that wait.",
  [need("oracleUrl"), ...CHAIN_NEEDS, ...APPROVER_NEEDS],
)
  .addArgument(transferArgument("[transaction]"))
  .addOption(option("--index <n>", "which transfer, where the transaction made several", wholeUpTo(1_000_000)))
  .addOption(option("--confirm <wallet>", "return it to this wallet unasked; needed without a terminal", parseAddress))
  .option("--no-wait", "return once the oracle has the approval, before it is on chain")
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption())
  .action(async (hash: Hex | undefined, flags: ReturnFlags) => {
    const settings = settingsOf(flags);
    if (!hash) {
      const returns = await createOracleClient(oracleOptions(settings)).returns();
      const queue = ["As the oracle has them, the largest first:", ...describeReturns(returns)];
      return report(flags, { returns }, returns.length > 0 ? queue : ["No return is waiting."]);
    }

    const pins = await readPins(settings);
    const message = choose(await reviewReturns(pins, hash), flags.index);
    const desk = await openDesk(settings, flags, pins);
    (flags.json ? note : say)(
      "Your own connection shows this final transfer:",
      ...describe([message]),
      EXCHANGE_WARNING,
    );
    await obtainConsent(message, flags.confirm);

    if (!(await decide.approveReturn(desk, pins, message))) return;
    note("The oracle has your approval.");
    if (flags.wait) await awaitReturn(pins, message);
    const status = flags.wait ? "returned" : "returning";
    report(flags, { ...message, status }, [`${formatStray(message)} to ${message.wallet}: ${status}.`]);
  });

const describe = (strays: Return[]): string[] =>
  table([
    ["Index", "Amount", "From"],
    ...strays.map((one) => [String(one.transferIndex), formatStray(one), one.wallet]),
  ]);

function choose(unreturned: Return[], index: number | undefined): Return {
  if (unreturned.length === 0) throw new Error("That has been returned already. Nothing was signed.");
  const [chosen, another] = unreturned.filter((one) => index === undefined || one.transferIndex === BigInt(index));
  if (chosen && !another) return chosen;
  note(...describe(unreturned));
  throw new UsageError("Nothing was signed. Give --index one of the transfers above.");
}

async function obtainConsent(message: Return, confirm: Address | undefined): Promise<void> {
  if (confirm === message.wallet) return;
  if (confirm)
    throw new Error(`--confirm is not the transfer's sender, which is ${message.wallet}. Nothing was signed.`);
  if (!hasTerminal())
    throw new UsageError("Nothing was signed. Without a terminal, this approval needs --confirm <wallet>.");
  await requireYes(`Send ${formatStray(message)} back to ${message.wallet}? An approval is final.`);
}

/** Waits two minutes for the approver's own connection to show it. */
function awaitReturn(pins: Connected, message: Return): Promise<void> {
  async function requireReturned(): Promise<void> {
    if (await isReturned(pins, message)) return;
    throw new Error("The return is not on chain yet. The oracle keeps trying, and its log says what holds it up.");
  }
  return withRetry(requireReturned, { delay: 500, retryCount: 240 });
}
