import { loadSettings } from "../app/settings.ts";
import { createOracleClient } from "../client/oracle.ts";
import { signAndSubmit } from "../client/signer.ts";
import { command, deploymentOf, type Flags, gameIdArgument, jsonOption, oracleOptions } from "./command.ts";
import { reportGame } from "./describe.ts";
import { keySettings, loadAccount } from "./keys.ts";

// A rejection moves no money, so it needs no RPC, and works on a proposal that fails its review.
export const reject = command("reject", "Send a game's result back to its referee.", [
  "oracleUrl",
  "network",
  "escrow",
  ...keySettings("approver"),
])
  .addArgument(gameIdArgument())
  .requiredOption("--reason <text>", "what is wrong with it; this is public")
  .addOption(jsonOption())
  .action(async (gameId: bigint, flags: Flags<{ reason: string }>) => {
    const settings = loadSettings(flags);
    const oracle = createOracleClient(oracleOptions(settings));
    const account = await loadAccount(settings, "approver");
    const { proposal, status } = await oracle.game(gameId);
    if (!proposal) throw new Error(`Game ${gameId} is ${status}, and has no result to reject.`);

    const rejection = { gameId, resultHash: proposal.resultHash, reason: flags.reason };
    reportGame(flags, await signAndSubmit(oracle, await deploymentOf(settings), account, "Rejection", rejection));
  });
