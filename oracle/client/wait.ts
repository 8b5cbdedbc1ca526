// Waiting for a game to reach a status.
import { statusesAhead } from "../games/outlook.ts";
import type { Game, GameStatus } from "../protocol/documents.ts";
import type { Receipt } from "../protocol/receipt.ts";
import type { EventQuery } from "./events.ts";
import { GameWatch } from "./game-watch.ts";

export interface WaitOptions {
  /** Two minutes by default. An approval takes as long as a person does, so pass `Infinity` to wait for one. */
  timeoutMs?: number;
  signal?: AbortSignal;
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

interface Reader {
  game: (gameId: bigint) => Promise<Game>;
  receipt: (gameId: bigint) => Promise<Receipt>;
  events: (query: EventQuery) => AsyncIterable<unknown>;
}

/** A cancel is mined within this time as a rule, and the wait then ends on `cancelled`, with the refunds to show. */
const CANCEL_MS = 1_000;

/** A rotation can take back an approver's Void, but nothing takes back a referee's Cancel. Only the receipt tells which. */
const isCancelledByReferee = async ({ receipt }: Reader, gameId: bigint): Promise<boolean> =>
  (await receipt(gameId)).messages.some(({ type }) => type === "Cancel");

export async function waitFor(
  oracle: Reader,
  gameId: bigint,
  wanted: GameStatus[],
  { timeoutMs = 120_000, signal }: WaitOptions = {},
): Promise<Game> {
  const giveUpAt = Date.now() + timeoutMs;
  const watch = new GameWatch(oracle.events, gameId);
  const wake = (): void => watch.wake();
  signal?.addEventListener("abort", wake);
  try {
    for (let lingersAt = Infinity; ;) {
      const game = await oracle.game(gameId);
      if (wanted.includes(game.status)) return game;
      const now = Date.now();
      lingersAt = game.status === "cancelling" ? Math.min(lingersAt, now + CANCEL_MS) : Infinity;
      const isFinal = now >= lingersAt && !wanted.includes("cancelled") && (await isCancelledByReferee(oracle, gameId));
      const ahead = statusesAhead(game, !isFinal);
      const outOfReach = !wanted.some((status) => ahead.has(status));
      // After a withdrawal, nothing moves until the referee sends another Roster.
      const lockFailed = game.problem?.code === "not_a_depositor" && wanted.includes("locked");
      if (outOfReach || lockFailed || now >= giveUpAt) throw new WaitError(game, wanted);

      signal?.throwIfAborted();
      await watch.pause(Math.min(giveUpAt, lingersAt > now ? lingersAt : Infinity) - now);
      signal?.throwIfAborted();
    }
  } finally {
    signal?.removeEventListener("abort", wake);
    watch.close();
  }
}
