import { zeroHash } from "viem";
import { UsageError } from "../app/files.ts";
import { loadSettings } from "../app/settings.ts";
import { createOracleClient } from "../client/oracle.ts";
import { signAndSubmit } from "../client/signer.ts";
import { command, deploymentOf, type Flags, gameIdArgument, jsonOption, oracleOptions } from "./command.ts";
import { reportGame } from "./describe.ts";
import { keySettings, loadAccount } from "./keys.ts";
import { hasTerminal, requireYes } from "./terminal.ts";

export const voidGame = command(
  "void",
  "Cancel an open or locked game that has no approval yet. Everyone is refunded.",
  ["oracleUrl", "network", "escrow", ...keySettings("approver")],
)
  .addArgument(gameIdArgument())
  .option("--yes", "do not ask; needed without a terminal")
  .option("--no-wait", "return once the oracle has the message, before it is on chain")
  .addOption(jsonOption())
  .action(async (gameId: bigint, flags: Flags<{ yes?: boolean; wait: boolean }>) => {
    const settings = loadSettings(flags);
    const oracle = createOracleClient(oracleOptions(settings));
    const account = await loadAccount(settings, "approver");
    if (!flags.yes) {
      if (!hasTerminal()) throw new UsageError("A void is final. Without a terminal, give --yes.");
      reportGame({}, await oracle.game(gameId));
      await requireYes(`Cancel game ${gameId} and refund everyone? This is final.`);
    }
    const accepted = await signAndSubmit(oracle, await deploymentOf(settings), account, "Void", {
      gameId,
      resultHash: zeroHash,
    });
    reportGame(flags, flags.wait ? await oracle.waitFor(gameId, "cancelled") : accepted);
  });
