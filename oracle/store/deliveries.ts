// The webhook's outbox, and the note of how far the notifier has read the feed.
import { sql } from "kysely";
import { lastIdOf } from "./rows.ts";
import { inChunks } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

export type Delivery = Tables["deliveries"];

/** `at` is in milliseconds. A release with no feed left `serial`, the last call that it had seen, in place of `feedId`. */
export type Bookmark = { at: number } & ({ feedId: number } | { serial: number });

export async function readBookmark(db: Db): Promise<Bookmark | undefined> {
  const row = await db.selectFrom("bookmark").select("state").executeTakeFirst();
  return row && (JSON.parse(row.state) as Bookmark);
}

export async function writeBookmark(db: Db, bookmark: Bookmark): Promise<void> {
  await db.deleteFrom("bookmark").execute();
  await db
    .insertInto("bookmark")
    .values({ state: JSON.stringify(bookmark) })
    .execute();
}

/** The alerts that have been queued about each of these games. */
export async function readAlerts(db: Db, gameIds: bigint[]): Promise<Map<bigint, Pick<Delivery, "code" | "cause">[]>> {
  const alerts = db.selectFrom("deliveries").select(["gameId", "code", "cause"]).where("kind", "=", "alert");
  const rows = await inChunks(gameIds.map(String), (ids) => alerts.where("gameId", "in", ids).execute());
  return Map.groupBy(rows, ({ gameId }) => BigInt(gameId as string));
}

/** Does nothing where a delivery with this `webhookId` exists already. With no `dueAt`, it is only a record. */
export async function insertDelivery(
  db: Db,
  delivery: Omit<Delivery, "id" | "tries" | "deliveredAt" | "answer">,
): Promise<void> {
  await db
    .insertInto("deliveries")
    .values({ ...delivery, id: (await lastIdOf(db, "deliveries")) + 1, tries: 0 })
    .onConflict((conflict) => conflict.column("webhookId").doNothing())
    .execute();
}

/**
 * One receiver's deliveries that have been due longest, but for those of `busyGames`. A game's statuses go in order, so each waits
 * for the one before. An alert does not wait for a status that is to be tried again.
 */
export function findDueDeliveries(
  db: Db,
  receiver: string,
  now: number,
  busyGames: Delivery["gameId"][],
  limit: number,
): Promise<Delivery[]> {
  const busy = busyGames.map((gameId) => gameId ?? "");
  return db
    .selectFrom("deliveries")
    .selectAll()
    .where("receiver", "=", receiver)
    .where("dueAt", "<=", now)
    .$if(busy.length > 0, (query) => query.where(sql`coalesce("gameId", '')`, "not in", busy))
    .where(
      sql<boolean>`(kind = 'alert' or not exists (
        select 1 from deliveries earlier
        where earlier."gameId" = deliveries."gameId" and earlier.kind = 'status' and earlier.receiver = deliveries.receiver
          and earlier.id < deliveries.id and earlier."dueAt" is not null))`,
    )
    .orderBy("dueAt")
    .orderBy("id")
    .limit(limit)
    .execute();
}

/** Changes a delivery, unless another replica has begun a try since `seen` was read. */
export async function updateDelivery(
  db: Db,
  seen: Delivery,
  changes: Partial<Pick<Delivery, "tries" | "dueAt" | "deliveredAt" | "answer">>,
): Promise<void> {
  await db.updateTable("deliveries").set(changes).where("id", "=", seen.id).where("tries", "=", seen.tries).execute();
}

/** Gives up what has waited since `before` for a receiver that is no longer set. */
export async function giveUpOrphans(db: Db, receivers: string[], before: number): Promise<void> {
  await db
    .updateTable("deliveries")
    .set({ dueAt: null, answer: "no such receiver" })
    .where("dueAt", "is not", null)
    .where("receiver", "not in", receivers)
    .where("createdAt", "<", before)
    .execute();
}
