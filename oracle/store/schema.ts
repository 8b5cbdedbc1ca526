// The tables, as Kysely sees them. An amount or a game id is decimal text, since neither database has 256-bit
// integers; ordering by its length first orders it as a number. Addresses are checksummed.
import type { Kysely } from "kysely";
import type { Address, Hex } from "viem";
import type { CallKind } from "../games/facts.ts";
import type { ChainGame, Deposit, EscrowEvent, Payout, Place } from "../games/ledger.ts";
import type { Announcement } from "../protocol/announcement.ts";
import type { MessageType } from "../protocol/messages.ts";
import type { Return } from "../protocol/returns.ts";

/** A value as a row holds it: bigints as decimal text, booleans as 0 or 1, lists as JSON. */
type Row<Value> = {
  [Key in keyof Value]: Value[Key] extends bigint | unknown[]
    ? string
    : Value[Key] extends boolean
      ? number
      : Value[Key];
};

export interface Tables {
  /** The one escrow that this database serves. */
  deployment: { chainId: number; escrow: Address };

  // Append-only, but for `renewSignature`: what exists nowhere else. Times are in milliseconds.
  messages: {
    id: number;
    gameId: string;
    type: MessageType | "Withdrawal";
    body: string;
    digest: Hex;
    signature: Hex;
    signer: Address;
    receivedAt: number;
  };
  relays: {
    id: number;
    gameId: string;
    /** That of its transaction, or of its failure. */
    cause: string;
    wallet: Address;
    validBefore: string;
    signature: Hex;
    receivedAt: number;
  };
  transactions: {
    sender: Address;
    nonce: number;
    kind: CallKind;
    gameId: string | null;
    cause: string;
    data: Hex;
    gas: number;
    createdAt: number;
  };
  attempts: {
    hash: Hex;
    sender: Address;
    nonce: number;
    ordinal: number;
    raw: Hex;
    maxFeePerGas: string;
    maxPriorityFeePerGas: string;
    signedAtBlock: number;
    signedAt: number;
  };
  failures: {
    id: number;
    gameId: string;
    cause: string;
    code: string;
    detail: string;
    wallets: string;
    failedAt: number;
  };

  /** A transfer that somebody wants back, with its latest approval once it has one. */
  return_requests: Row<Return> & { receivedAt: number; signer: Address | null; signature: Hex | null };

  /** Only each game's latest. */
  announcements: Row<Announcement> & { digest: Hex; signature: Hex; signer: Address };

  commitments: { gameId: string; signer: Address; hash: Hex; signature: Hex };

  // What happened, in order. feed.ts says what an entry holds, and feed-statuses.ts what the one mark is for.
  feed: {
    id: number;
    gameId: string | null;
    kind: "message" | "event" | "failure" | "reorg" | "status";
    code: string;
    cause: string;
    text: string | null;
    wallet: Address | null;
    blockNumber: number | null;
    createdAt: number;
  };
  feed_mark: { feedId: number; timestamp: number; approver: Address };

  // Webhooks. A delivery is never removed, and only `tries` and the three after it change.
  deliveries: {
    id: number;
    webhookId: string;
    gameId: string | null;
    kind: "status" | "alert";
    code: string;
    cause: string;
    body: string;
    createdAt: number;
    tries: number;
    /** Null once it is delivered or given up. */
    dueAt: number | null;
    deliveredAt: number | null;
    /** How the last try ended. */
    answer: string | null;
    /** The receiver's name. The main one has none, and its rows are also the record of all that there was to tell. */
    receiver: string;
  };
  bookmark: { state: string };

  // Read from the chain, and rolled back with it.
  cursor: { version: number; state: string };
  events: {
    serial: number;
    logIndex: number;
    name: EscrowEvent["name"];
    gameId: string | null;
    topics: string;
    data: Hex;
    blockNumber: number;
    blockHash: Hex;
    timestamp: number;
    transactionHash: Hex;
  };
  outcomes: {
    sender: Address;
    nonce: number;
    result: "succeeded" | "reverted" | "displaced";
    hash: Hex | null;
    blockNumber: number;
    cost: string | null;
  };

  // Projections of the events.
  games: Row<ChainGame>;
  deposits: Row<Deposit>;
  /** The table keeps the name that migration 1 gave it. */
  payments: Row<Payout>;
  returns: Row<Return> & Omit<Place, "blockHash" | "logIndex">;
  /** Each game with an Open and no row in `games`, and the id of its first Open. */
  unopened: { gameId: string; messageId: number };
}

/** A connection inside a transaction. Other folders only pass it on to the queries here. */
export type Db = Kysely<Tables>;

export type Transaction = <Value>(queries: (db: Db) => Promise<Value>) => Promise<Value>;
