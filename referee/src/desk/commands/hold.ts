import { formatOf } from "../../game/formats.ts";
import { inWords } from "../../game/time.ts";
import { holdGame, unholdGame } from "../../service/holds.ts";
import { command, gameId, gameOf, reason } from "../command.ts";

export const hold = command({ game: gameId, reason }, async (context, { game: id, reason }) => {
  const limit = inWords(formatOf(gameOf(context, id)).mostHeldMs);
  await holdGame(context, id, reason);
  return {
    lines: [`Game ${id} is held until \`island-referee unhold ${id}\`. After ${limit} in all, it is called off.`],
    json: { gameId: id, isHeld: true },
  };
});

export const unhold = command({ game: gameId }, async (context, { game: id }) => {
  if (!gameOf(context, id).operatorHold) throw new Error(`You do not hold game ${id}.`);
  await unholdGame(context, id);
  return {
    lines: [`Game ${id} goes on. Its open turn has its whole time again.`],
    json: { gameId: id, isHeld: false },
  };
});
