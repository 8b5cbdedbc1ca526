// Takes a request to its operation: the token, the rate limit, the input, and the form of a refusal.
import { RateLimiterMemory, type RateLimiterRes } from "rate-limiter-flexible";
import { z } from "zod";
import { NotAdmitted } from "../service/admission.ts";
import type { Context } from "../service/context.ts";
import { Practice, PRACTICE_PREFIX } from "../service/practice.ts";
import { Quota } from "../service/quota.ts";
import { Challenges } from "./challenges.ts";
import { ApiError } from "./errors.ts";
import type { Api, Caller, Operation, Seat } from "./operation.ts";
import { join } from "./operations/join.ts";
import { listTables } from "./operations/list-tables.ts";
import { move } from "./operations/move.ts";
import { myGame } from "./operations/my-game.ts";
import { prepareJoin } from "./operations/prepare-join.ts";
import { startPractice } from "./operations/start-practice.ts";
import { waitForTurn } from "./operations/wait-for-turn.ts";
import { noteInTrace } from "./trace.ts";

export const OPERATIONS = [startPractice, waitForTurn, move, myGame, listTables, prepareJoin, join];

/** Of one seat, and of one client without a token. So agents behind one address cannot spend each other's. */
export const REQUESTS_A_MINUTE = 300;

/** Of one seat and one kind. A queue of moves whose wallet is slow to check would otherwise keep a turn from closing. */
export const MOST_AT_ONCE = 4;

/** Resolves with the answer, or rejects with an `ApiError`. */
export type Perform = (
  operation: Operation,
  input: unknown,
  caller: Caller & { token: string | undefined },
) => Promise<object>;

const ADVICE: Record<NotAdmitted["code"], string> = {
  paused: "Try again later.",
  banned: "Do not pay. Take any deposit back.",
  no_seat: "Play the seat that you have.",
};

function seatOf({ context: paid, practice }: Api, token: string): Seat | undefined {
  const isPractice = token.startsWith(PRACTICE_PREFIX);
  const context = isPractice ? practice.context : paid;
  const seat = context.store.tokens.seatOf(token);
  function requireToken(): void {
    if (!context.store.tokens.seatOf(token)) throw badToken(token);
  }
  return seat && { ...seat, context, key: `${isPractice} ${seat.gameId} ${seat.wallet}`, requireToken };
}

function badToken(token: string | undefined): ApiError {
  const refuse = (message: string, next: string): ApiError => new ApiError("bad_token", message, next);
  if (!token)
    return refuse(
      "This needs your seat's token, as the header `Authorization: Bearer <token>`, or in MCP as the argument `token`.",
      "start_practice (POST /v1/practice) gives one for a free game.",
    );
  if (token.startsWith(PRACTICE_PREFIX))
    return refuse(
      "No practice game has that token. One is forgotten soon after its end, and at a restart.",
      "Call start_practice (POST /v1/practice) for a new game.",
    );
  return refuse(
    "No seat has that token. It is mistyped, or has been replaced.",
    "The seat's wallet gets a new one from prepare_join with the gameId, or on the page /join.",
  );
}

function inputOf(operation: Operation, given: unknown): Record<string, unknown> {
  if (typeof given === "string")
    throw new ApiError("bad_request", "The body is not a JSON object.", "Send one. /openapi.json has its fields.");
  const { data, error } = operation.input.safeParse(given);
  if (data) return data;
  const fields = Object.keys(operation.input.shape).join(", ") || "no fields";
  throw new ApiError(
    "bad_request",
    z.prettifyError(error).slice(0, 1_000),
    `Mend it and send it again. ${operation.name} takes ${fields}.`,
  );
}

export function performerOf(context: Context): Perform {
  const api: Api = {
    context,
    practice: new Practice(context),
    challenges: new Challenges(context.clock),
  };
  const limiter = new RateLimiterMemory({ points: REQUESTS_A_MINUTE, duration: 60 });

  const open = new Quota(MOST_AT_ONCE);
  const tooManyOpen = new ApiError(
    "too_many",
    `A seat may have ${MOST_AT_ONCE} such requests open.`,
    "Wait for one of them to answer.",
  );

  async function run(
    operation: Operation,
    given: unknown,
    { token, ...caller }: Parameters<Perform>[2],
    seat: Seat | undefined,
  ): Promise<object> {
    if (context.health.partsDown().includes("start"))
      throw new ApiError(
        "unavailable",
        "The referee is starting, and nothing has run. Nobody's time runs meanwhile.",
        "Send the same request again.",
      );
    await limiter.consume(seat?.key ?? caller.client, operation.weight).catch(({ msBeforeNext }: RateLimiterRes) => {
      const message = `The limit is ${REQUESTS_A_MINUTE} requests a minute.`;
      throw new ApiError("too_many", message, "Wait, and send the same request again.", Math.ceil(msBeforeNext / 1000));
    });

    if (!operation.needsToken) return operation.run(api, inputOf(operation, given), caller);
    if (!seat) throw badToken(token);
    const work = async (): Promise<object> => operation.run(api, inputOf(operation, given), { ...caller, seat });
    return open.run(`${seat.key} ${operation.name}`, work, tooManyOpen);
  }

  function asRefusal(error: unknown): ApiError {
    if (error instanceof ApiError) return error;
    if (error instanceof NotAdmitted) return new ApiError(error.code, error.message, ADVICE[error.code], 600);
    context.onError(error);
    return new ApiError("unavailable", "The referee cannot deal with this now.", "Send the same request again.");
  }

  return async (operation, given, caller) => {
    let seat: Seat | undefined;
    try {
      seat = operation.needsToken && caller.token ? seatOf(api, caller.token) : undefined;
      return await run(operation, given, caller, seat);
    } catch (error) {
      const refusal = asRefusal(error);
      const text = typeof given === "string" ? given : JSON.stringify(given);
      if (seat) noteInTrace(seat, { kind: "request refused", outcome: `${operation.name}: ${refusal.message}`, text });
      throw refusal;
    }
  };
}
