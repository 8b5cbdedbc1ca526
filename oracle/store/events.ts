// The escrow's logs as the chain gave them. Those past the cursor's tip belong to a walk, and are not projected yet.
import type { Hex } from "viem";
import { decodeLog, type EscrowLog, eventNameOf, gameIdOf } from "../chain/logs.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import type { Cursor } from "./cursor.ts";
import { insertAll } from "./rows.ts";
import type { Db } from "./schema.ts";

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
  return rows.map((row) => decodeLog({ ...row, topics: row.topics.split(",") as Hex[] }));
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
