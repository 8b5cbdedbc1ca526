import { zeroHash } from "viem";
import { UsageError } from "../app/files.ts";
import { need } from "../app/needs.ts";
import { confirmEnd } from "../client/approver/review.ts";
import { createOracleClient } from "../client/oracle.ts";
import { command, type Flags, jsonOption, oracleOptions, settingsOf } from "./command.ts";
import { describeGame, reportGame } from "./describe.ts";
import { onGame } from "./one-game.ts";
import {
  APPROVER_NEEDS,
  chooseSigner,
  externalOption,
  readPins,
  signatureOption,
  type SigningFlags,
} from "./signing.ts";
import { hasTerminal, note, requireYes, say } from "./terminal.ts";

// A Void can only refund, so with a key it works without an RPC.
const voiding = command("void", "Cancel an open or locked game that has no approval yet. Everyone is refunded.", [
  need("oracleUrl"),
  ...APPROVER_NEEDS,
])
  .option("--yes", "do not ask; needed without a terminal")
  .option("--no-wait", "return once the oracle has the message, before it is on chain")
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption());

export const voidGame = onGame(
  voiding,
  async (gameId, flags: Flags<SigningFlags & { yes?: boolean; wait: boolean }>) => {
    const settings = settingsOf(flags);
    const oracle = createOracleClient(oracleOptions(settings));
    const pins = settings.has("rpcUrl") ? await readPins(settings) : undefined;
    const sign = await chooseSigner(settings, flags, pins);
    if (!flags.yes) {
      if (!hasTerminal()) throw new UsageError("A void is final. Without a terminal, give --yes.");
      say(...describeGame(await oracle.game(gameId)));
      await requireYes(`Cancel game ${gameId} and refund everyone? This is final.`);
    }
    const typed = { type: "Void", message: { gameId, resultHash: zeroHash } } as const;
    const signature = await sign(typed);
    if (!signature) return;
    const accepted = await oracle.submit(typed, signature);
    if (!flags.wait) return reportGame(flags, accepted);

    const ended = await oracle.waitFor(gameId, "cancelled");
    if (pins) await confirmEnd(pins, gameId, "cancelled");
    else note("This is the oracle's word. With ISLAND_RPC_URL, it would be checked on chain.");
    reportGame(flags, ended);
  },
);
