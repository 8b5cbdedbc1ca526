import { need } from "../app/needs.ts";
import { createOracleClient } from "../client/oracle.ts";
import { decode } from "../protocol/fields.ts";
import { messageSchemas } from "../protocol/messages.ts";
import { Advised, command, type Flags, jsonOption, oracleOptions, settingsOf } from "./command.ts";
import { reportGame } from "./describe.ts";
import { nextSteps } from "./next-steps.ts";
import { onGame } from "./one-game.ts";
import { APPROVER_NEEDS, chooseSigner, externalOption, signatureOption, type SigningFlags } from "./signing.ts";

// A rejection moves no money, so with a key it needs no RPC, and it works on a proposal that fails its review.
const rejecting = command("reject", "Send a game's result back to its referee.", [need("oracleUrl"), ...APPROVER_NEEDS])
  .requiredOption("--reason <text>", "what is wrong with it; this is public")
  .addOption(externalOption())
  .addOption(signatureOption())
  .addOption(jsonOption());

export const reject = onGame(rejecting, async (gameId, flags: Flags<SigningFlags & { reason: string }>) => {
  const settings = settingsOf(flags);
  const oracle = createOracleClient(oracleOptions(settings));
  const sign = await chooseSigner(settings, flags);
  const game = await oracle.game(gameId);
  const { proposal, status } = game;
  if (!proposal)
    throw new Advised(new Error(`Game ${gameId} is ${status}, and has no result to reject.`), nextSteps(game, flags));

  const given = { gameId: String(gameId), resultHash: proposal.resultHash, reason: flags.reason };
  const rejection = { type: "Rejection", message: decode(messageSchemas.Rejection, given) } as const;
  const signature = await sign(rejection);
  if (signature) reportGame(flags, await oracle.submit(rejection, signature));
});
