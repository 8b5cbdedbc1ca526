import { z } from "zod";
import { FORMAT_NAMES } from "../../game/formats.ts";
import { hashOfSecret, newSecret } from "../../game/secrets.ts";
import { openGame, termsOnOffer } from "../../service/lobby.ts";
import { command, usdc } from "../command.ts";

export const invite = command({ format: z.enum(FORMAT_NAMES), buyIn: usdc.optional() }, async (context, given) => {
  const invitation = newSecret("invite");
  const offered = termsOnOffer(context, given.format);
  const terms = { ...offered, buyIn: given.buyIn ?? offered.buyIn, invitationHash: hashOfSecret(invitation) };
  const gameId = await openGame(context, terms);
  // What follows a # is not sent to any server, so it reaches no log.
  const url = `${context.publicUrl()}/join#${invitation}`;
  return {
    lines: [
      `Game ${gameId} is open, as a private ${given.format} table. Its invitation is shown only now.`,
      `For a person:  ${url}`,
      `For an agent:  give prepare_join the invitation ${invitation}`,
    ],
    json: { gameId, invitation, url },
  };
});
