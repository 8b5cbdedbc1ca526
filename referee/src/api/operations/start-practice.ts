import { z } from "zod";
import { PAUSED } from "../../service/admission.ts";
import { MOST_PRACTICE_GAMES } from "../../service/practice.ts";
import { ApiError } from "../errors.ts";
import { name } from "../fields.ts";
import { operation } from "../operation.ts";

export const startPractice = operation({
  name: "start_practice",
  method: "POST",
  path: "/v1/practice",
  summary:
    "Start a free practice game against five house bots, at once and with no wallet. It gives your seat's token.",
  needsToken: false,
  weight: 10,
  input: z.strictObject({ name }),
  output: z.object({ token: z.string(), isPractice: z.literal(true), next: z.string() }),
  run({ context, practice }, input, { client }) {
    if (context.store.controls.isPaused()) throw new ApiError("paused", PAUSED, "Try again later.", 600);
    if (!practice.hasRoomFor(client)) {
      const { inAll, ofOneClient } = MOST_PRACTICE_GAMES;
      const message = `There can be ${inAll} practice games at once, and ${ofOneClient} of one client's.`;
      throw new ApiError("too_many", message, "Finish a game that you have begun, or try again in a minute.", 60);
    }
    return {
      token: practice.start(client, input.name ?? ""),
      isPractice: true as const,
      next: "Your first turn is open, and each turn allows you 60 seconds. Call wait_for_turn (GET /v1/turn) with this token, and then move. Repeat both until `state` is `over`.",
    };
  },
});
