// The operator's transactions. One is a nonce and a call; its attempts differ only in their fees, and any of them may
// be mined; its outcome says what became of the nonce. One without an outcome is in flight.
import type { Address, Hex } from "viem";
import { inChunks, insertAll } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

export type TransactionRow = Tables["transactions"];
export type Attempt = Tables["attempts"];
export type Outcome = Tables["outcomes"];

export interface InFlight extends TransactionRow {
  /** Oldest first, and never empty. */
  attempts: Attempt[];
}

export const latestAttempt = ({ attempts }: InFlight): Attempt => attempts.at(-1) as Attempt;

/** One sender's nonces. Outcomes are recorded in order, so all before the last one have one too. */
export interface Queue {
  /** In nonce order. */
  inFlight: InFlight[];
  lastOutcome: Pick<Outcome, "nonce" | "blockNumber"> | undefined;
}

/** The nonce after the last that is stored. */
export const nextNonceOf = ({ inFlight, lastOutcome }: Queue): number =>
  ((inFlight.at(-1) ?? lastOutcome)?.nonce ?? -1) + 1;

export async function readQueue(db: Db, sender: Address): Promise<Queue> {
  const lastOutcome = await db
    .selectFrom("outcomes")
    .select(["nonce", "blockNumber"])
    .where("sender", "=", sender)
    .orderBy("nonce", "desc")
    .limit(1)
    .executeTakeFirst();
  const resolved = lastOutcome?.nonce ?? -1;
  const transactions = await db
    .selectFrom("transactions")
    .selectAll()
    .where("sender", "=", sender)
    .where("nonce", ">", resolved)
    .orderBy("nonce")
    .execute();
  if (transactions.length === 0) return { inFlight: [], lastOutcome };

  const attempts = await db
    .selectFrom("attempts")
    .selectAll()
    .where("sender", "=", sender)
    .where("nonce", ">", resolved)
    .orderBy("nonce")
    .orderBy("ordinal")
    .execute();
  const byNonce = Map.groupBy(attempts, ({ nonce }) => nonce);
  const inFlight = transactions.map((row) => ({ ...row, attempts: byNonce.get(row.nonce) ?? [] }));
  return { inFlight, lastOutcome };
}

export const readInFlight = async (db: Db, sender: Address): Promise<InFlight[]> =>
  (await readQueue(db, sender)).inFlight;

/** The transactions of these games that have no outcome, of any sender. Each game's are in nonce order. */
export function readUnresolved(
  db: Db,
  gameIds: bigint[],
): Promise<Omit<TransactionRow, "cause" | "data" | "gas" | "createdAt">[]> {
  return inChunks(gameIds.map(String), (some) =>
    db
      .selectFrom("transactions as t")
      .leftJoin("outcomes as o", (join) => join.onRef("o.sender", "=", "t.sender").onRef("o.nonce", "=", "t.nonce"))
      .select(["gameId", "kind", "t.sender", "t.nonce"])
      .where("gameId", "in", some)
      .where("o.result", "is", null)
      .orderBy("t.nonce")
      .execute(),
  );
}

/** Those of these games for which the sender has a cancel in flight. */
export async function findCancelsInFlight(db: Db, sender: Address, gameIds: bigint[]): Promise<bigint[]> {
  const unresolved = await readUnresolved(db, gameIds);
  const cancels = unresolved.filter((row) => row.sender === sender && row.kind === "cancel");
  return gameIds.filter((gameId) => cancels.some((row) => row.gameId === String(gameId)));
}

/** Those of the calls that have been mined before, and reverted. Claims and returns are not looked at: they belong to no game. */
export async function findReverted<Call extends { gameId: bigint | null; cause: string }>(
  db: Db,
  calls: Call[],
): Promise<Call[]> {
  const gameIds = [...new Set(calls.flatMap(({ gameId }) => gameId?.toString() ?? []))];
  const reverted = await inChunks(gameIds, (some) =>
    db
      .selectFrom("transactions as t")
      .innerJoin("outcomes as o", (join) => join.onRef("o.sender", "=", "t.sender").onRef("o.nonce", "=", "t.nonce"))
      .select(["gameId", "cause"])
      .where("gameId", "in", some)
      .where("o.result", "=", "reverted")
      .execute(),
  );
  return calls.filter((call) =>
    reverted.some(({ gameId, cause }) => gameId === String(call.gameId) && cause === call.cause),
  );
}

export async function insertTransactions(db: Db, transactions: InFlight[]): Promise<void> {
  const rows: TransactionRow[] = [];
  const allAttempts: Attempt[] = [];
  for (const { attempts, ...row } of transactions) {
    rows.push(row);
    allAttempts.push(...attempts);
  }
  await insertAll(db, rows, (some) => db.insertInto("transactions").values(some));
  await insertAttempts(db, allAttempts);
}

export const insertAttempts = (db: Db, attempts: Attempt[]): Promise<void> =>
  insertAll(db, attempts, (some) => db.insertInto("attempts").values(some));

export const insertOutcomes = (db: Db, outcomes: Outcome[]): Promise<void> =>
  insertAll(db, outcomes, (some) => db.insertInto("outcomes").values(some));

export interface IndexedAttempt {
  hash: Hex;
  blockNumber: number;
}

/** By nonce, the attempts whose events the index holds. That is proof of success, whatever a node says of a receipt. */
export async function findIndexedAttempts(
  db: Db,
  transactions: InFlight[],
  throughSerial: number,
): Promise<Map<number, IndexedAttempt>> {
  const events = db.selectFrom("events").select(["transactionHash as hash", "blockNumber", "serial"]);
  const gameIds = [...new Set(transactions.flatMap(({ gameId }) => gameId ?? []))];
  const ofGames = await inChunks(gameIds, (some) => events.where("gameId", "in", some).execute());
  const hasNoGame = transactions.some(({ gameId }) => gameId === null);
  const ofNoGame = hasNoGame ? await events.where("gameId", "is", null).execute() : [];

  const nonces = new Map(transactions.flatMap(({ attempts }) => attempts.map(({ hash, nonce }) => [hash, nonce])));
  const found = new Map<number, IndexedAttempt>();
  for (const { hash, blockNumber, serial } of [...ofGames, ...ofNoGame]) {
    const nonce = nonces.get(hash);
    if (nonce !== undefined && serial <= throughSerial) found.set(nonce, { hash, blockNumber });
  }
  return found;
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
