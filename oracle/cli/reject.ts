import * as decide from "../client/approver/decide.ts";
import { need } from "../settings/needs.ts";
import { Advised, command, type Flags, jsonOption, settingsOf } from "./command.ts";
import { reportGame } from "./describe.ts";
import { nextSteps } from "./next-steps.ts";
import { onGame } from "./one-game.ts";
import { APPROVER_NEEDS, externalOption, openDesk, signatureOption, type SigningFlags } from "./signing.ts";

// A rejection moves no money, so with a key it needs no RPC, and it works on a proposal that fails its review.
const rejecting = command("reject", "Send a game's result back to its referee.", [need("oracleUrl"), ...APPROVER_NEEDS])
  .requiredOption("--reason <text>", "what is wrong with it; this is public")
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption());

export const reject = onGame(rejecting, async (gameId, flags: Flags<SigningFlags & { reason: string }>) => {
  const settings = settingsOf(flags);
  const desk = await openDesk(settings, flags);
  const game = await desk.oracle.game(gameId);
  const { proposal, status } = game;
  if (!proposal)
    throw new Advised(new Error(`Game ${gameId} is ${status}, and has no result to reject.`), nextSteps(game, flags));

  const rejected = await decide.reject(desk, { gameId, resultHash: proposal.resultHash, reason: flags.reason });
  if (rejected) reportGame(flags, rejected);
});
