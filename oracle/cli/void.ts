import { Option } from "commander";
import { callOff } from "../client/approver/decide.ts";
import { confirmEnd } from "../client/approver/review.ts";
import { UsageError } from "../settings/files.ts";
import { need } from "../settings/needs.ts";
import { command, type Flags, jsonOption, settingsOf } from "./command.ts";
import { describeGame, reportGame } from "./describe.ts";
import { onGame } from "./one-game.ts";
import { APPROVER_NEEDS, externalOption, openDesk, readPins, signatureOption, type SigningFlags } from "./signing.ts";
import { hasTerminal, note, requireYes, say } from "./terminal.ts";

// A Void can only refund, so with a key it works without an RPC.
const voiding = command("void", "Cancel an open or locked game that has no approval yet. Everyone is refunded.", [
  need("oracleUrl"),
  ...APPROVER_NEEDS,
])
  // A reason takes a second signature, and a run takes only one from elsewhere.
  .addOption(new Option("--reason <text>", "why; this is public").conflicts(["external", "signature"]))
  .option("--yes", "do not ask; needed without a terminal")
  .option("--no-wait", "return once the oracle has the message, before it is on chain")
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption());

export const voidGame = onGame(
  voiding,
  async (gameId, flags: Flags<SigningFlags & { reason?: string; yes?: boolean; wait: boolean }>) => {
    const settings = settingsOf(flags);
    const pins = settings.has("rpcUrl") ? await readPins(settings) : undefined;
    const desk = await openDesk(settings, flags, pins);
    const { oracle } = desk;
    if (!flags.yes) {
      if (!hasTerminal()) throw new UsageError("A void is final. Without a terminal, give --yes.");
      say(...describeGame(await oracle.game(gameId)));
      await requireYes(`Cancel game ${gameId} and refund everyone? This is final.`);
    }
    const accepted = await callOff(desk, gameId, flags.reason);
    if (!accepted) return;
    if (!flags.wait) return reportGame(flags, accepted);

    const ended = await oracle.waitFor(gameId, "cancelled");
    if (pins) await confirmEnd(pins, gameId, "cancelled");
    else note("This is the oracle's word. With ISLAND_RPC_URL, it would be checked on chain.");
    reportGame(flags, ended);
  },
);
