// The oracle's HTTP interface, typed. Reading needs no key.
import { type Address, type Hex, withRetry } from "viem";
import type { z } from "zod";
import { statusesAhead } from "../games/outlook.ts";
import {
  type Game,
  type GamePage,
  gamePageSchema,
  gameSchema,
  type GameStatus,
  type OracleStatus,
  statusSchema,
  type Verdict,
  verdictSchema,
} from "../protocol/documents.ts";
import { encodeMessage, ROUTES, type Typed } from "../protocol/messages.ts";
import { Problem, type ProblemCode, type ProblemDocument, PROBLEMS } from "../protocol/problems.ts";
import { type Receipt, receiptSchema } from "../protocol/receipt.ts";
import { sleep } from "../protocol/time.ts";

export interface OracleClientOptions {
  /** The oracle's address, such as `https://oracle.example`. */
  url: string;
  /** How long to keep trying while the oracle is down, busy or cut off from the chain. 15 seconds by default. */
  patienceMs?: number;
}

export interface WaitOptions {
  /** Two minutes by default. An approval takes as long as a person does, so pass `Infinity` to wait for one. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface OracleClient {
  status(): Promise<OracleStatus>;
  game(gameId: bigint): Promise<Game>;
  /** Every signed message and transaction of a game. */
  receipt(gameId: bigint): Promise<Receipt>;
  /** Newest first. Pass a page's `next` as `after` for the one that follows. */
  games(query?: { status?: GameStatus; after?: number; limit?: number }): Promise<GamePage>;
  /** Whether a wallet holds a deposit in an open game. It throws rather than give a "no" that is not certain. */
  verdict(wallet: Address, filters?: { gameId?: bigint; referee?: Address }): Promise<Verdict>;
  /** Resolves once the game has one of the statuses. Throws `WaitError` at once where it has passed them, or can't reach them. */
  waitFor(gameId: bigint, status: GameStatus | GameStatus[], options?: WaitOptions): Promise<Game>;
  /** Posts a message that was signed elsewhere. Sending one twice is safe. */
  submit(typed: Typed, signature: Hex): Promise<Game>;
}

/** The game did not reach the status waited for. `game` is how it stands, with its `problem` if it has one. */
export class WaitError extends Error {
  override readonly name = "WaitError";
  readonly game: Game;

  constructor(game: Game, wanted: GameStatus[]) {
    super(`Game ${game.gameId} is ${game.status}, not ${wanted.join(" or ")}. ${game.problem?.detail ?? ""}`.trim());
    this.game = game;
  }
}

const REQUEST_TIMEOUT_MS = 20_000;
/** The pause before a request is repeated, unless the oracle asks for another. */
const RETRY_MS = 500;
/** A cancel is mined within this time as a rule, and the wait then ends on `cancelled`, with the refunds to show. */
const CANCEL_MS = 1_000;

export function createOracleClient(options: OracleClientOptions): OracleClient {
  const game = (gameId: bigint): Promise<Game> => request(options, `/v1/games/${gameId}`, gameSchema);
  const receipt = (gameId: bigint): Promise<Receipt> => request(options, `/v1/games/${gameId}/receipt`, receiptSchema);

  /** A rotation can take back an approver's Void, but nothing takes back a referee's Cancel. Only the receipt tells which. */
  const isCancelledByReferee = async (gameId: bigint): Promise<boolean> =>
    (await receipt(gameId)).messages.some(({ type }) => type === "Cancel");

  return {
    game,
    receipt,
    status: () => request(options, "/v1/status", statusSchema),
    games: (query = {}) => request(options, `/v1/games${queryString(query)}`, gamePageSchema),
    verdict: (wallet, filters = {}) =>
      request(options, `/v1/deposits/${encodeURIComponent(wallet)}${queryString(filters)}`, verdictSchema),

    submit(typed, signature) {
      const path = `/v1/games${ROUTES[typed.type].path.replace(":id", String(typed.message.gameId))}`;
      return request(options, path, gameSchema, { message: encodeMessage(typed), signature });
    },

    async waitFor(gameId, status, { timeoutMs = 120_000, signal } = {}) {
      const wanted = [status].flat();
      const started = Date.now();
      let cancellingSince: number | undefined;
      for (;;) {
        const current = await game(gameId);
        if (wanted.includes(current.status)) return current;
        const waited = Date.now() - started;
        cancellingSince = current.status === "cancelling" ? (cancellingSince ?? waited) : undefined;
        const lingers = cancellingSince !== undefined && waited - cancellingSince >= CANCEL_MS;
        const isFinal = lingers && !wanted.includes("cancelled") && (await isCancelledByReferee(gameId));
        const ahead = statusesAhead(current, !isFinal);
        const outOfReach = !wanted.some((status) => ahead.has(status));
        // After a withdrawal, nothing moves until the referee sends another Roster.
        const lockFailed = current.problem?.code === "not_a_depositor" && wanted.includes("locked");
        if (outOfReach || lockFailed || waited >= timeoutMs) throw new WaitError(current, wanted);
        await sleep(Math.min(100 + waited / 10, 2_000), signal);
      }
    },
  };
}

function queryString(query: Record<string, string | number | bigint | undefined>): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : "";
}

/** A failure that may pass, as when the oracle is down, busy or cut off from the chain. */
class PassingFault extends Error {
  readonly pauseMs: number;

  constructor(failure: Error, response: Response | undefined) {
    super(failure.message, { cause: failure });
    const askedMs = Number(response?.headers.get("retry-after")) * 1000;
    this.pauseMs = askedMs > 0 ? askedMs : RETRY_MS;
  }
}

/** One request, a POST where it has a body. Every request is safe to repeat, so passing faults are waited out. */
export async function request<Answer extends z.ZodType>(
  { url, patienceMs = 15_000 }: OracleClientOptions,
  path: string,
  answer: Answer,
  body?: object,
): Promise<z.output<Answer>> {
  const giveUpAt = Date.now() + patienceMs;
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };

  async function send(): Promise<z.output<Answer>> {
    const response = await fetch(url.replace(/\/+$/, "") + path, {
      ...post,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    }).catch(() => undefined);
    const json: unknown = await response?.json().catch(() => undefined);
    if (response?.ok && json !== undefined) {
      const parsed = answer.safeParse(json);
      if (parsed.success) return parsed.data;
      throw new Error(`The oracle's answer is malformed at "${parsed.error.issues[0]?.path.join(".")}".`);
    }
    const failure = failureOf(url, response, json);
    const mayPass = !response || response.status === 429 || response.status >= 502;
    throw mayPass ? new PassingFault(failure, response) : failure;
  }

  try {
    return await withRetry(send, {
      retryCount: Infinity,
      shouldRetry: ({ error }) => error instanceof PassingFault && Date.now() + error.pauseMs <= giveUpAt,
      delay: ({ error }) => (error as PassingFault).pauseMs,
    });
  } catch (error) {
    throw error instanceof PassingFault ? error.cause : error;
  }
}

function failureOf(url: string, response: Response | undefined, json: unknown): Error {
  const { code, detail, ...members } = (json ?? {}) as Partial<ProblemDocument>;
  if (Object.hasOwn(PROBLEMS, String(code))) return new Problem(code as ProblemCode, String(detail), members);
  const { origin } = new URL(url);
  return new Error(
    response
      ? `${origin} answered HTTP ${response.status}, and not as an oracle does.`
      : `The oracle at ${origin} cannot be reached.`,
  );
}
