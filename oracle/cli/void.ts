import { zeroHash } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings } from "../app/settings.ts";
import { createOracleClient } from "../client/oracle.ts";
import { CHAIN_SETTINGS, command, type Flags, gameIdArgument, jsonOption, oracleOptions } from "./command.ts";
import { reportGame } from "./describe.ts";
import { keySettings } from "./keys.ts";
import { chooseSigner, externalOption, signatureOption, type SigningFlags } from "./signing.ts";
import { hasTerminal, requireYes } from "./terminal.ts";

export const voidGame = command(
  "void",
  "Cancel an open or locked game that has no approval yet. Everyone is refunded.",
  ["oracleUrl", ...CHAIN_SETTINGS, ...keySettings("approver")],
)
  .addArgument(gameIdArgument())
  .option("--yes", "do not ask; needed without a terminal")
  .option("--no-wait", "return once the oracle has the message, before it is on chain")
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption())
  .action(async (gameId: bigint, flags: Flags<SigningFlags & { yes?: boolean; wait: boolean }>) => {
    const settings = loadSettings(flags);
    const oracle = createOracleClient(oracleOptions(settings));
    const sign = await chooseSigner(settings, flags);
    if (!flags.yes) {
      if (!hasTerminal()) throw new UsageError("A void is final. Without a terminal, give --yes.");
      reportGame({}, await oracle.game(gameId));
      await requireYes(`Cancel game ${gameId} and refund everyone? This is final.`);
    }
    const typed = { type: "Void", message: { gameId, resultHash: zeroHash } } as const;
    const signature = await sign(typed);
    if (!signature) return;
    const accepted = await oracle.submit(typed, signature);
    reportGame(flags, flags.wait ? await oracle.waitFor(gameId, "cancelled") : accepted);
  });
