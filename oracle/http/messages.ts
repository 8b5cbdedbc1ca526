// The routes that take signed messages.
import * as z from "zod";
import { gameSchema } from "../protocol/documents.ts";
import { decode, object, signature, uint256 } from "../protocol/fields.ts";
import { messageSchemas, type MessageType, ROUTES, type Typed } from "../protocol/messages.ts";
import { Problem, type ProblemCode } from "../protocol/problems.ts";
import { takeMessage } from "../service/take-message.ts";
import { type Route, route, STORED } from "./route.ts";

export const gamePath = z.object({ id: uint256 });

export const envelope = <Message extends z.ZodType>(
  message: Message,
): z.ZodObject<{ message: Message; signature: typeof signature }> => object({ message, signature });

export function requireSameGame(inPath: bigint, { gameId }: { gameId: bigint }): void {
  if (gameId === inPath) return;
  const detail = `message.gameId is ${gameId}, but the path is that of game ${inPath}.`;
  throw new Problem("invalid_message", detail, { field: "message.gameId" });
}

function messageRoute(
  type: MessageType,
  summary: string,
  problems: ProblemCode[],
  body: z.ZodType = envelope(messageSchemas[type]),
): Route {
  return route({
    name: `post${type === "Settlement" ? "Approval" : type}`,
    method: "POST",
    path: `/v1/games${ROUTES[type].path}`,
    summary,
    params: type === "Open" ? undefined : gamePath,
    body,
    answer: gameSchema,
    statuses: STORED,
    problems: ["bad_signature", "wallet_not_deployed", "read_only", ...problems],
    async handle(service, { params, body }) {
      const { message, signature } = body as { message: Typed["message"]; signature: `0x${string}` };
      if (params.id !== undefined) requireSameGame(params.id, message);
      const typed = { type: type === "Settlement" && !("winners" in message) ? "Void" : type, message } as Typed;
      const { repeat, game } = await takeMessage(service, typed, signature);
      return { status: repeat ? 200 : 202, document: game };
    },
  });
}

/** One route takes both approvals. Any field that only a Settlement has makes it one, so that an error names a field. */
const approval = z.preprocess(
  (body) => {
    const { message } = decode(object({ message: z.looseObject({}, "must be a JSON object") }), body);
    const type = ["winners", "prize", "fee"].some((field) => field in message) ? "Settlement" : "Void";
    decode(envelope(messageSchemas[type]), body);
    return body;
  },
  envelope(z.union([messageSchemas.Settlement, messageSchemas.Void])),
);

const REFEREE: ProblemCode[] = ["wrong_referee", "unknown_game", "wrong_status"];
const APPROVER: ProblemCode[] = ["unknown_game", "wrong_status", "stale_approval"];

export const MESSAGE_ROUTES = [
  messageRoute("Open", "Open a game. Its signer is the game's referee.", ["wrong_referee", "conflict"]),
  messageRoute("Release", "Give one deposit back while the game is open.", [...REFEREE, "not_a_depositor", "conflict"]),
  messageRoute("Roster", "Seat the table and lock the game.", [
    ...REFEREE,
    "conflict",
    "not_a_depositor",
    "roster_mismatch",
  ]),
  messageRoute("Result", "Report the result, from which the payout is derived.", [
    ...REFEREE,
    "conflict",
    "roster_mismatch",
  ]),
  messageRoute("Cancel", "Cancel a game that is not locked yet.", REFEREE),
  messageRoute(
    "Settlement",
    "Approve the proposal with a Settlement, or void the game with a Void.",
    APPROVER,
    approval,
  ),
  messageRoute(
    "Rejection",
    "Send the proposal back to the referee, with a reason. With a zero resultHash, give the reason for a Void.",
    APPROVER,
  ),
];
