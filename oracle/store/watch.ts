// What the watch asks of the database, again and again, so each query stays on an index.
import { sql } from "kysely";
import type { Address, Hex } from "viem";
import type { EscrowEvent } from "../games/ledger.ts";
import { isLive, UNCLAIMED } from "./conditions.ts";
import { oldestFirst } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** The total of `owedBy`, without reading the whole ledger. */
export async function readOwed(db: Db): Promise<bigint> {
  const { rows } = await sql<{ amount: string; times: number }>`
    select "buyIn" as amount, sum(unpaid) as times from games where unpaid > 0 group by "buyIn"
    union all select amount, count(*) from payments where ${UNCLAIMED} group by amount`.execute(db);
  return rows.reduce((owed, { amount, times }) => owed + BigInt(amount) * BigInt(times), 0n);
}

/** The games that are on at chain time `now`, and either have a Result or expire within `seconds`. */
export async function findGamesNearAnEnd(db: Db, now: number, seconds: number): Promise<bigint[]> {
  const { rows } = await sql<{ gameId: string; serial: number }>`
    select "gameId", serial from games where ${isLive(now)} and deadline <= ${now + seconds}
    union all select "gameId", serial from games where ${isLive(now, "locked")}
      and exists (select 1 from messages where messages."gameId" = games."gameId" and type = 'Result')`.execute(db);
  return oldestFirst(rows);
}

export async function countPendingDeliveries(db: Db): Promise<number> {
  const { count } = await db
    .selectFrom("deliveries")
    .select((eb) => eb.fn.countAll<number>().as("count"))
    .where("dueAt", "is not", null)
    .executeTakeFirstOrThrow();
  return count;
}

/** The events that nobody can cause without the operator's key. */
const NEED_THE_OPERATOR: EscrowEvent["name"][] = ["Opened", "Locked", "Settled", "Cancelled", "Returned", "Rotated"];

export type ForeignCall = Pick<Tables["events"], "name" | "gameId" | "blockNumber" | "timestamp" | "transactionHash">;

/** The last call in or before `block`, or 0. It goes back from the newest, so it is for a recent block. */
export async function lastCallBy(db: Db, block: number): Promise<number> {
  const call = await db
    .selectFrom("events")
    .select("serial")
    .where("blockNumber", "<=", block)
    .orderBy("serial", "desc")
    .limit(1)
    .executeTakeFirst();
  return call?.serial ?? 0;
}

/** The last block whose events outlived all reorgs after the feed's entry `feedId`, or null if there was none. */
export async function findReorgSince(db: Db, feedId: number): Promise<number | null> {
  const { block } = await db
    .selectFrom("feed")
    .select((eb) => eb.fn.min<number | null>("blockNumber").as("block"))
    .where("id", ">", feedId)
    .where("kind", "=", "reorg")
    .executeTakeFirstOrThrow();
  return block;
}

/** The calls after `after` and up to `through` that took the operator's key, and that this database never signed. */
export function findForeignCalls(db: Db, after: number, through: number, afterBlock = 0): Promise<ForeignCall[]> {
  return db
    .selectFrom("events")
    .select(["name", "gameId", "blockNumber", "timestamp", "transactionHash"])
    .where("serial", ">", after)
    .where("serial", "<=", through)
    .where("blockNumber", ">", afterBlock)
    .where("name", "in", NEED_THE_OPERATOR)
    .where(sql<boolean>`not exists (select 1 from attempts where hash = "transactionHash")`)
    .orderBy("serial")
    .execute();
}

/** The sender's last transaction that was signed before `time`, or failing that its first. */
export async function findTransactionBefore(
  db: Db,
  sender: Address,
  time: number,
): Promise<{ nonce: number; signedAtBlock: number } | undefined> {
  const firstAttempts = db
    .selectFrom("attempts")
    .select(["nonce", "signedAtBlock"])
    .where("sender", "=", sender)
    .where("ordinal", "=", 0)
    .limit(1);
  return (
    (await firstAttempts.where("signedAt", "<", time).orderBy("nonce", "desc").executeTakeFirst()) ??
    firstAttempts.orderBy("nonce").executeTakeFirst()
  );
}

/** Every attempt with a nonce of at least `from`, and the outcome of its transaction where it has one. */
export function readAttemptsFrom(
  db: Db,
  sender: Address,
  from: number,
): Promise<{ nonce: number; hash: Hex; result: Tables["outcomes"]["result"] | null }[]> {
  return db
    .selectFrom("attempts as a")
    .leftJoin("outcomes as o", (join) => join.onRef("o.sender", "=", "a.sender").onRef("o.nonce", "=", "a.nonce"))
    .select(["a.nonce", "a.hash", "o.result"])
    .where("a.sender", "=", sender)
    .where("a.nonce", ">=", from)
    .execute();
}
