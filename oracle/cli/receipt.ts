import { verifyReceipt } from "../audit/receipt.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import type { Receipt } from "../protocol/receipt.ts";
import { readBytes } from "../settings/files.ts";
import { need } from "../settings/needs.ts";
import { reportChecks } from "./checks.ts";
import { command, connectChain, type Flags, jsonOption, settingsOf } from "./command.ts";
import { withName } from "./one-game.ts";
import { findReceipt } from "./receipt-source.ts";
import { table } from "./terminal.ts";

const verify = withName(
  command("verify", "Check a game's receipt against the chain. The oracle is not believed.", [
    "network",
    need("rpcUrl"),
    "escrow",
    "oracleUrl",
  ]),
)
  .argument("[receipt]", "a file, - for standard input, a URL, or a game's id to ask the oracle for")
  .option("--transcript <file>", "the published transcript, to compare with the hash that the referee signed")
  .addOption(jsonOption())
  .action(async (source: string | undefined, flags: Flags<{ transcript?: string }>) => {
    const settings = settingsOf(flags);
    const receipt = await findReceipt(source, flags);
    // Its bytes as they are, since those are what the referee hashed.
    const transcript = flags.transcript === undefined ? undefined : readBytes(flags.transcript, "The transcript");
    const chain = await connectChain(settings);
    const { ok, checks } = await verifyReceipt({ chain, receipt, transcript, escrow: settings.optional("escrow") });

    // What a failed receipt states is not repeated, since it may be false.
    const { gameId, escrow, referee, status, payouts } = receipt;
    const found = { ok, gameId, escrow, ...(ok && { referee, status, payouts }), checks };
    const title = `Receipt of game ${gameId} at ${escrow}`;
    reportChecks(flags, found, ok ? [`${title} on ${chain.network.name}`, ...outcome(receipt)] : [title]);
  });

export const receipt = command(
  "receipt",
  "Check a game's receipt. `report --receipts` exports those of a period.",
).addCommand(verify);

function outcome({ status, referee, payouts }: Receipt): string[] {
  return [
    `The game is ${status}, and its referee is ${referee}.`,
    ...table(
      payouts.map(({ kind, amount, wallet, name, credited }) => [
        kind,
        formatUsdc(amount),
        wallet,
        credited ? "as a credit" : "sent",
        name ?? "",
      ]),
    ),
  ];
}
