import { resendRejected } from "../../service/result.ts";
import { command, gameId, gameOf } from "../command.ts";

export const resend = command({ game: gameId }, async (context, { game }) => {
  const { id } = gameOf(context, game);
  const resultHash = await resendRejected(context, id);
  return {
    lines: [`The result of game ${id} waits for the approver again, as ${resultHash}.`],
    json: { gameId: id, resultHash },
  };
});
