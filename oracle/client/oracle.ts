// The oracle's HTTP interface, typed. Reading needs no key.
import type { Address, Hex } from "viem";
import {
  type Game,
  type GameFilters,
  type GamePage,
  gamePageSchema,
  gameSchema,
  type GameStatus,
  type OracleStatus,
  statusSchema,
  type Verdict,
  verdictSchema,
  type WalletGames,
  walletGamesSchema,
} from "../protocol/documents.ts";
import type { StreamEvent } from "../protocol/events.ts";
import { encodeMessage, ROUTES, type Typed } from "../protocol/messages.ts";
import { type GameMessages, type Receipt, receiptSchema } from "../protocol/receipt.ts";
import { type Return, type ReturnDocument, returnListSchema, returnSchema } from "../protocol/returns.ts";
import { type EventQuery, streamEvents } from "./events.ts";
import { readMessages } from "./messages.ts";
import { type OracleClientOptions, queryString, request } from "./request.ts";
import { waitFor, type WaitOptions } from "./wait.ts";

export type { OracleClientOptions };

export interface OracleClient {
  status(): Promise<OracleStatus>;
  game(gameId: bigint): Promise<Game>;
  /** Every signed message and transaction of a game. */
  receipt(gameId: bigint): Promise<Receipt>;
  /** The signed messages of each game, in few requests. A game that the oracle does not know has none. */
  messages(gameIds: bigint[]): AsyncIterable<GameMessages>;
  /** Newest first. Pass a page's `next` as `after` for the one that follows. */
  games(query?: GameFilters & { after?: number; limit?: number }): Promise<GamePage>;
  /** A wallet's games, newest first, with what it paid, won, got back and can still claim. */
  walletGames(wallet: Address, query?: { after?: number; limit?: number }): Promise<WalletGames>;
  /** Whether a wallet holds a deposit in an open game. It throws rather than give a "no" that is not certain. */
  verdict(wallet: Address, filters?: { gameId?: bigint; referee?: Address }): Promise<Verdict>;
  /** Every change to every game, or to those that the query names. It reconnects, with no gap and no repeat. */
  events(query?: EventQuery): AsyncIterable<StreamEvent>;
  /** Resolves once the game has one of the statuses. Throws `WaitError` at once where it has passed them, or can't reach them. */
  waitFor(gameId: bigint, status: GameStatus | GameStatus[], options?: WaitOptions): Promise<Game>;
  /** Posts a message that was signed elsewhere. Sending one twice is safe. */
  submit(typed: Typed, signature: Hex): Promise<Game>;
  /** Asks for a transaction's plain transfers to the escrow to go back to their senders. A person approves each. */
  requestReturn(transferHash: Hex): Promise<ReturnDocument[]>;
  /** The largest returns that have not gone out yet, or all those of one transaction. */
  returns(transferHash?: Hex): Promise<ReturnDocument[]>;
  /** Posts the approver's signature of a return. Resolves with all the returns of its transaction. */
  submitReturn(message: Return, signature: Hex): Promise<ReturnDocument[]>;
}

export function createOracleClient(options: OracleClientOptions): OracleClient {
  const game = (gameId: bigint): Promise<Game> => request(options, `/v1/games/${gameId}`, gameSchema);
  const receipt = (gameId: bigint): Promise<Receipt> => request(options, `/v1/games/${gameId}/receipt`, receiptSchema);
  const returnsAt = async (path: string, body?: object): Promise<ReturnDocument[]> =>
    (await request(options, `/v1/returns${path}`, returnListSchema, body)).returns;
  // A wait does not sit out a lost stream: its next look at the game does that.
  const forWaits = { game, receipt, events: (query: EventQuery) => streamEvents({ ...options, patienceMs: 0 }, query) };

  return {
    game,
    receipt,
    messages: (gameIds) => readMessages(options, gameIds),
    status: () => request(options, "/v1/status", statusSchema),
    games: (query = {}) => request(options, `/v1/games${queryString({ ...query })}`, gamePageSchema),
    walletGames: (wallet, query = {}) =>
      request(options, `/v1/wallets/${encodeURIComponent(wallet)}/games${queryString(query)}`, walletGamesSchema),
    verdict: (wallet, filters = {}) =>
      request(options, `/v1/deposits/${encodeURIComponent(wallet)}${queryString(filters)}`, verdictSchema),
    events: (query = {}) => streamEvents(options, query),
    waitFor: (gameId, status, waiting) => waitFor(forWaits, gameId, [status].flat(), waiting),
    requestReturn: (transferHash) => returnsAt("", { transferHash }),
    returns: (transferHash) => returnsAt(queryString({ transferHash })),
    submitReturn: (message, signature) => returnsAt("/approval", { message: returnSchema.encode(message), signature }),

    submit(typed, signature) {
      const path = `/v1/games${ROUTES[typed.type].path.replace(":id", String(typed.message.gameId))}`;
      return request(options, path, gameSchema, { message: encodeMessage(typed), signature });
    },
  };
}
