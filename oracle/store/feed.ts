// The feed: what happened to each game, appended in the transaction that made it happen. No entry is ever changed or
// removed. Ids are given out under the write lock, so they count up from 1 with no gap, in the order of the commits.
//
//   kind      code              cause                       also
//   message   its type          digest:signer               the wallet of a Release or a Withdrawal
//   event     its name          transactionHash:logIndex    its block, and the wallet that paid or was paid
//   failure   its code          that of the call            its detail, and its wallet if it names just one
//   reorg     rolled_back       the cursor's new epoch      the last block whose events still count
//   status    the new status    as in a webhook             a sentence
import type { Address, Hex } from "viem";
import type { Failure } from "../games/facts.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import type { StatusChange } from "../games/trail.ts";
import type { Cursor } from "./cursor.ts";
import { insertAll, lastIdOf } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

export type FeedEntry = Tables["feed"];

type NewEntry = Pick<FeedEntry, "kind" | "code" | "cause"> &
  Partial<Pick<FeedEntry, "text" | "wallet" | "blockNumber">> & { gameId: bigint | null };

/** 0 while the feed is empty. */
export const lastFeedId = (db: Db): Promise<number> => lastIdOf(db, "feed");

async function append(db: Db, entries: NewEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const firstId = (await lastFeedId(db)) + 1;
  const createdAt = Date.now();
  const rows = entries.map(({ gameId, kind, code, cause, text = null, wallet = null, blockNumber = null }, i) => ({
    id: firstId + i,
    gameId: gameId?.toString() ?? null,
    kind,
    code,
    cause,
    text,
    wallet,
    blockNumber,
    createdAt,
  }));
  await insertAll(db, rows, (chunk) => db.insertInto("feed").values(chunk));
}

interface Accepted {
  type: string;
  message: { gameId: bigint; wallet?: Address };
  digest: Hex;
  signer: Address;
}

export function appendMessages(db: Db, messages: Accepted[]): Promise<void> {
  const entries = messages.map(({ type, message, digest, signer }): NewEntry => {
    const { gameId, wallet = null } = message;
    return { gameId, kind: "message", code: type, cause: `${digest}:${signer}`, wallet };
  });
  return append(db, entries);
}

function walletOf(event: EscrowEvent): FeedEntry["wallet"] {
  if ("wallet" in event) return event.wallet;
  return "account" in event ? event.account : null;
}

/** A rotation, a claim and a return belong to no game. */
export function appendEvents(db: Db, events: EscrowEvent[]): Promise<void> {
  const entries = events.map((event): NewEntry => ({
    gameId: "gameId" in event ? event.gameId : null,
    kind: "event",
    code: event.name,
    cause: `${event.transactionHash}:${event.logIndex}`,
    wallet: walletOf(event),
    blockNumber: event.blockNumber,
  }));
  return append(db, entries);
}

export function appendFailure(db: Db, gameId: bigint, { code, cause, detail, wallets }: Failure): Promise<void> {
  const wallet = wallets.length === 1 ? wallets[0] : null;
  return append(db, [{ gameId, kind: "failure", code, cause, text: detail, wallet }]);
}

/** One entry for no game, and one for each game that lost an event, so that a reader of one game is told too. */
export function appendReorg(db: Db, { epoch, tip }: Cursor, gameIds: bigint[]): Promise<void> {
  const reorg = { kind: "reorg", code: "rolled_back", cause: String(epoch), blockNumber: tip.block } as const;
  const entries = [null, ...gameIds].map((gameId) => ({ ...reorg, gameId }));
  return append(db, entries);
}

export function appendStatuses(db: Db, changes: StatusChange[]): Promise<void> {
  const entries = changes.map(({ status, ...change }): NewEntry => ({ ...change, kind: "status", code: status }));
  return append(db, entries);
}

/** The entries after `id`, oldest first. */
export function readFeed(db: Db, id: number): Promise<FeedEntry[]> {
  return db.selectFrom("feed").selectAll().where("id", ">", id).orderBy("id").execute();
}

/** The games that these rows are about, each once. */
export const gamesIn = (rows: Pick<FeedEntry, "gameId">[]): bigint[] => [
  ...new Set(rows.flatMap(({ gameId }) => (gameId === null ? [] : BigInt(gameId)))),
];
