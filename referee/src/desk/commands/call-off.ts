import { isOn } from "../../game/holds.ts";
import { callOffGame } from "../../service/holds.ts";
import { callOffRejected } from "../../service/result.ts";
import { command, gameId, gameOf, reason } from "../command.ts";

export const callOff = command({ game: gameId, reason }, async (context, { game: id, reason }) => {
  const told = `The operator has called the game off: ${reason}`;
  if (isOn(gameOf(context, id))) await callOffGame(context, id, told);
  else await callOffRejected(context, id, told);

  const { callOff, seats } = gameOf(context, id);
  if (callOff === null) throw new Error(`Game ${id} has ended meanwhile, and its result stands.`);
  const when = seats.length > 0 ? ", once the approver agrees" : "";
  return {
    lines: [`Game ${id} is called off. Every deposit goes back in full${when}.`],
    json: { gameId: id, reason: callOff },
  };
});
