// The operator's transactions. One is a nonce and a call; its attempts differ only in their fees, and any of them may
// be mined; its outcome says what became of the nonce. One without an outcome is in flight.
import type { Address, Hex } from "viem";
import type { Db, Tables } from "./schema.ts";

export type TransactionRow = Tables["transactions"];
export type Attempt = Tables["attempts"];
export type Outcome = Tables["outcomes"];

export interface InFlight extends TransactionRow {
  /** Oldest first, and never empty. */
  attempts: Attempt[];
}

/** The highest nonce with an outcome, or -1. Outcomes are recorded in order, so every lower one has one too. */
export async function lastResolvedNonce(db: Db, sender: Address): Promise<number> {
  const row = await db
    .selectFrom("outcomes")
    .select("nonce")
    .where("sender", "=", sender)
    .orderBy("nonce", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.nonce ?? -1;
}

/** In nonce order. There is more than one only after a reorg. */
export async function readInFlight(db: Db, sender: Address): Promise<InFlight[]> {
  const resolved = await lastResolvedNonce(db, sender);
  const transactions = await db
    .selectFrom("transactions")
    .selectAll()
    .where("sender", "=", sender)
    .where("nonce", ">", resolved)
    .orderBy("nonce")
    .execute();
  if (transactions.length === 0) return [];
  const attempts = await db
    .selectFrom("attempts")
    .selectAll()
    .where("sender", "=", sender)
    .where("nonce", ">", resolved)
    .orderBy("ordinal")
    .execute();
  return transactions.map((transaction) => ({
    ...transaction,
    attempts: attempts.filter(({ nonce }) => nonce === transaction.nonce),
  }));
}

export async function insertTransaction(db: Db, { attempts, ...transaction }: InFlight): Promise<void> {
  await db.insertInto("transactions").values(transaction).execute();
  for (const attempt of attempts) await insertAttempt(db, attempt);
}

export async function insertAttempt(db: Db, attempt: Attempt): Promise<void> {
  await db.insertInto("attempts").values(attempt).execute();
}

export async function insertOutcome(db: Db, outcome: Outcome): Promise<void> {
  await db.insertInto("outcomes").values(outcome).execute();
}

/** The attempt whose events the index holds, if any. That is proof of success, whatever a node says of its receipt. */
export function findIndexedAttempt(
  db: Db,
  { gameId, attempts }: InFlight,
  throughSerial: number,
): Promise<{ hash: Hex; blockNumber: number } | undefined> {
  return db
    .selectFrom("events")
    .select(["transactionHash as hash", "blockNumber"])
    .where("gameId", gameId === null ? "is" : "=", gameId)
    .where(
      "transactionHash",
      "in",
      attempts.map(({ hash }) => hash),
    )
    .where("serial", "<=", throughSerial)
    .limit(1)
    .executeTakeFirst();
}

/** Puts the transactions from `nonce` on back in flight. */
export async function forgetOutcomesFrom(db: Db, sender: Address, nonce: number): Promise<void> {
  await db.deleteFrom("outcomes").where("sender", "=", sender).where("nonce", ">=", nonce).execute();
}

/** Puts back in flight whatever was seen mined after `block`. */
export async function forgetOutcomesAfter(db: Db, block: number): Promise<void> {
  const lost = await db.selectFrom("outcomes").select(["sender", "nonce"]).where("blockNumber", ">", block).execute();
  // Asked to group them, SQLite would walk through every outcome.
  for (const [sender, own] of Map.groupBy(lost, ({ sender }) => sender))
    await forgetOutcomesFrom(
      db,
      sender,
      own.reduce((first, { nonce }) => Math.min(first, nonce), Infinity),
    );
}
