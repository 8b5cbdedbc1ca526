import { z } from "zod";
import { operation } from "../operation.ts";
import { viewOf, viewSchema } from "../view.ts";

export const myGame = operation({
  name: "my_game",
  method: "GET",
  path: "/v1/game",
  summary: "See your game and your money at once, without waiting. After the game it shows the payout.",
  needsToken: true,
  input: z.strictObject({}),
  output: viewSchema,
  run: (_, __, { seat }) => viewOf(seat),
});
