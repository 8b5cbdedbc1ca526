import { z } from "zod";
import { tokenHandleOf } from "../../game/handles.ts";
import { operation, type Seat } from "../operation.ts";
import { noteInTrace } from "../trace.ts";
import { type View, viewOf, viewSchema } from "../view.ts";

/** Proxies commonly end a request after 30 s. */
export const LONGEST_WAIT_SECONDS = 25;

/** A poll shows that the agent is there, as a PONG does by mail. */
async function answerPing({ context, gameId, wallet }: Seat): Promise<void> {
  const table = context.store.game(gameId)?.phase === "filling" ? context.tables.get(gameId) : undefined;
  const handle = tokenHandleOf(wallet);
  const isAsked = table?.standing().entrants.some((entrant) => entrant.handle === handle && entrant.stage === "pinged");
  if (isAsked) await table?.answered(handle);
}

async function waitForTurnOf(seat: Seat, signal: AbortSignal): Promise<View> {
  const { store } = seat.context;
  for (;;) {
    await answerPing(seat);
    seat.requireToken();
    const view = viewOf(seat);
    if (view.state === "your_turn")
      noteInTrace(seat, { kind: "turn out", outcome: `A poll was given ${view.turn?.id}.` });
    if (view.state !== "waiting" || signal.aborted) return view;
    await store.stepOf(seat.gameId, signal);
  }
}

export const waitForTurn = operation({
  name: "wait_for_turn",
  method: "GET",
  path: "/v1/turn",
  summary: `Wait up to ${LONGEST_WAIT_SECONDS} s for your turn or the game's end, and give all that a move needs. While \`state\` is \`waiting\`, call it again.`,
  needsToken: true,
  input: z.strictObject({
    wait: z.coerce
      .number()
      .min(0)
      .optional()
      .describe(`The longest wait in seconds. At most ${LONGEST_WAIT_SECONDS}, which is the default.`),
  }),
  output: viewSchema,

  run(_, { wait = LONGEST_WAIT_SECONDS }, { seat, signal }) {
    const timeUp = new AbortController();
    const timer = setTimeout(() => timeUp.abort(), Math.min(wait, LONGEST_WAIT_SECONDS) * 1000);
    return waitForTurnOf(seat, AbortSignal.any([timeUp.signal, signal])).finally(() => clearTimeout(timer));
  },
});
