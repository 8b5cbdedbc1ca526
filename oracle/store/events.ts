// The escrow's logs as the chain gave them. Those past the cursor's tip belong to a walk, and are not projected yet.
import { sql } from "kysely";
import type { Hex } from "viem";
import { decodeLog, type EscrowLog, eventNameOf, gameIdOf } from "../escrow/logs.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import type { Cursor } from "./cursor.ts";
import { insertAll } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

export async function insertEvents(db: Db, logs: EscrowLog[]): Promise<void> {
  const rows = logs.map((log) => ({
    ...log,
    name: eventNameOf(log.topics) as EscrowEvent["name"],
    gameId: gameIdOf(log.topics)?.toString() ?? null,
    topics: log.topics.join(),
  }));
  await insertAll(db, rows, (chunk) => db.insertInto("events").values(chunk));
}

export async function deleteEventsAfter(db: Db, serial: number): Promise<void> {
  await db.deleteFrom("events").where("serial", ">", serial).execute();
}

/** The events of the calls after `after` and up to `through`, in order: all of them, or one game's, or those of no game. */
export async function readEvents(
  db: Db,
  after: number,
  through: number,
  gameId?: bigint | null,
): Promise<EscrowEvent[]> {
  let query = db.selectFrom("events").selectAll().where("serial", ">", after).where("serial", "<=", through);
  if (gameId === null) query = query.where("gameId", "is", null);
  else if (gameId !== undefined) query = query.where("gameId", "=", String(gameId));
  const rows = await query.orderBy("serial").orderBy("logIndex").execute();
  return rows.map((row) => decodeLog(toLog(row)));
}

/** The constructor's event and every change of keys since, up to call `through`, in order. */
export async function readRotations(db: Db, through: number): Promise<EscrowEvent[]> {
  const rows = await db
    .selectFrom("events")
    .selectAll()
    .where(sql<boolean>`name = 'Rotated'`)
    .where("serial", "<=", through)
    .orderBy("serial")
    .execute();
  return rows.map((row) => decodeLog(toLog(row)));
}

const toLog = (row: Tables["events"]): EscrowLog => ({ ...row, topics: row.topics.split(",") as Hex[] });

/** The events of the calls that refunded, in one game or in all that still hold a deposit. A lost refund leaves one held. */
export async function readRefundsInDoubt(db: Db, through: number, gameId: bigint | undefined): Promise<EscrowLog[]> {
  let games = db.selectFrom("games").select("gameId").where("unpaid", ">", 0);
  if (gameId !== undefined) games = games.where("gameId", "=", String(gameId));
  const calls = db.selectFrom("events").select("serial").where("gameId", "in", games).where("name", "=", "Refunded");
  const rows = await db
    .selectFrom("events")
    .selectAll()
    .where("serial", "in", calls)
    .where("serial", "<=", through)
    .execute();
  return rows.map(toLog);
}

/** Whether the event at that place in its call is stored. */
export async function hasEvent(db: Db, { serial, logIndex }: EscrowLog): Promise<boolean> {
  const query = db.selectFrom("events").select("serial").where("serial", "=", serial).where("logIndex", "=", logIndex);
  return (await query.executeTakeFirst()) !== undefined;
}

/** The last call that is in the same block as call `serial`, up to call `through`. */
export async function lastCallBeside(db: Db, serial: number, through: number): Promise<number> {
  const { block } = await placeOfCall(db, serial);
  const next = await db
    .selectFrom("events")
    .select("serial")
    .where("serial", ">", serial)
    .where("blockNumber", ">", block)
    .orderBy("serial")
    .limit(1)
    .executeTakeFirst();
  return Math.min((next?.serial ?? Infinity) - 1, through);
}

/** The block of a stored call. */
export function placeOfCall(db: Db, serial: number): Promise<Cursor["tip"]> {
  return db
    .selectFrom("events")
    .select(["serial", "blockNumber as block", "blockHash as hash"])
    .where("serial", "=", serial)
    .limit(1)
    .executeTakeFirstOrThrow();
}
