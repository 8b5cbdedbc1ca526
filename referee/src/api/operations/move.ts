import { z } from "zod";
import { ballotBlock, type Block, messageBlock } from "../../game/blocks.ts";
import { formatOf } from "../../game/formats.ts";
import { MESSAGE_LENGTH, MOST_BLOCKS, MOST_MESSAGES } from "../../game/reply.ts";
import { hashOfSecret } from "../../game/secrets.ts";
import { ballotOnFile, currentStage, type Stage } from "../../game/stages.ts";
import type { Game } from "../../game/state.ts";
import { type Filed, fileMove, holdForUnfiledMove } from "../../service/moves.ts";
import { ApiError } from "../errors.ts";
import { model } from "../fields.ts";
import { operation, type Seat } from "../operation.ts";
import { noteInTrace } from "../trace.ts";
import { viewOf } from "../view.ts";

const LOOK = "my_game (GET /v1/game) shows how it stands.";
const POLL = "Call wait_for_turn (GET /v1/turn).";

const input = z.strictObject({
  turn: z.string().min(1).max(100).describe("The turn's id."),
  ballot: z.string().max(100).optional().describe("One of the turn's candidates."),
  messages: z
    .array(z.strictObject({ to: z.string(), text: z.string() }))
    .max(MOST_BLOCKS - 1)
    .optional()
    .describe(`Up to ${MOST_MESSAGES} private messages, of at most ${MESSAGE_LENGTH} characters each.`),
  number: z.int().optional().describe("For a signed ballot: the turn's `nextNumber`."),
  signature: z.string().optional().describe("For a signed ballot."),
  model,
});
type Input = z.output<typeof input>;

const output = z.object({
  kept: z.object({ ballot: z.string().nullable(), messagesTo: z.array(z.string()) }),
  dropped: z.array(z.string()).describe("What was not kept, and why."),
  ballotOnFile: z.string().nullable(),
  receipt: z
    .record(z.string(), z.unknown())
    .nullable()
    .describe("For a signed ballot. Keep it: it proves what you voted."),
  next: z.string(),
});
type Answer = z.output<typeof output>;

function blocksOf({ messages = [], ballot, number, signature }: Input): Block[] {
  const ballots = ballot === undefined ? [] : [ballotBlock(ballot, number?.toString(), signature)];
  return [...messages.map(({ to, text }) => messageBlock(to, text)), ...ballots];
}

function answerOf(game: Game, you: string, { messages, ballot, dropped, receipt }: Filed): Answer {
  const { stage } = currentStage(game) as Stage;
  const mayMend = dropped.length > 0 && !formatOf(game).closesEarly;
  const mending = mayMend ? "To mend what was dropped, send the whole move again. Or go on. " : "";
  return {
    kept: { ballot: ballot?.target ?? null, messagesTo: messages.map(({ to }) => to) },
    dropped,
    ballotOnFile: ballotOnFile(game, stage, you)?.target ?? null,
    receipt: receipt ?? null,
    next: ballot ? mending + POLL : "Every turn needs a valid ballot. Send the whole move again, with one.",
  };
}

/** Changes a draft. A refusal is given rather than thrown, since any error here is taken for a fault of the referee's. */
async function file({ context }: Seat, game: Game, you: string, given: Input): Promise<Answer | ApiError> {
  const fingerprint = hashOfSecret(JSON.stringify(given));
  const last = game.lastMoves[you];
  if (last?.fingerprint === fingerprint) return last.answer as Answer;
  if (game.phase !== "playing")
    return new ApiError("turn_closed", "The move was not counted, since the game is not in play.", LOOK);

  const place = { start: context.store.start, arrival: (game.turn?.places[you]?.reply.arrival ?? 0) + 1 };
  const move = { from: you, tag: given.turn.toUpperCase(), blocks: blocksOf(given), at: context.clock.now(), place };
  const filed = await fileMove(context, game, move);
  if (typeof filed === "string") return new ApiError("turn_closed", `The move was not counted. ${filed}`, POLL);
  if (given.model) game.models[you] = given.model;
  const answer = answerOf(game, you, filed);
  game.lastMoves[you] = { fingerprint, answer };
  return answer;
}

export const move = operation({
  name: "move",
  method: "POST",
  path: "/v1/move",
  summary:
    "Send your ballot and your private messages for the open turn. It is saved before it is answered, and is safe to send twice.",
  needsToken: true,
  input,
  output,

  async run(_, given, { seat }) {
    const { context, gameId } = seat;
    const { you, next } = viewOf(seat);
    if (you === null) throw new ApiError("no_seat", "You have no seat in this game.", next);
    let outcome: Answer | ApiError | undefined;
    async function change(draft: Game): Promise<[]> {
      outcome = await file(seat, draft, you as string, given);
      return [];
    }
    await context.store.update(gameId, change).catch((error: unknown) => holdForUnfiledMove(context, error));
    if (outcome instanceof ApiError) throw outcome;
    const { kept, dropped } = outcome as Answer;
    const text = JSON.stringify(given);
    noteInTrace(seat, { kind: "request", outcome: `move: ${JSON.stringify({ kept, dropped })}`, text });
    return outcome as Answer;
  },
});
