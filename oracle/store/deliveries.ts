// The webhook's outbox, and the note of how far the notifier has looked.
import { sql } from "kysely";
import { nextId } from "./facts.ts";
import { inChunks } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

export type Delivery = Tables["deliveries"];

export interface Bookmark {
  /** Games that were opened by a later call are new. */
  serial: number;
  /** In milliseconds. */
  at: number;
  /** The games that were unfinished, whose end is still to be told. */
  following: string[];
}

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

/** The games that are still on at chain time `now`, and those opened after call `serial`. */
export async function findLiveOrNewGames(db: Db, now: number, serial: number): Promise<bigint[]> {
  const { rows } = await sql<{ gameId: string }>`
    select "gameId", serial from games where status in ('open', 'locked') and deadline >= ${now}
    union select "gameId", serial from games where serial > ${serial}
    order by serial`.execute(db);
  return rows.map(({ gameId }) => BigInt(gameId));
}

/** What has been queued about these games, oldest first. */
export function readTold(db: Db, gameIds: bigint[]): Promise<Pick<Delivery, "gameId" | "kind" | "code" | "cause">[]> {
  return inChunks(gameIds.map(String), (ids) =>
    db
      .selectFrom("deliveries")
      .select(["gameId", "kind", "code", "cause"])
      .where("gameId", "in", ids)
      .orderBy("id")
      .execute(),
  );
}

/** Does nothing where a delivery with this `webhookId` exists already. */
export async function insertDelivery(
  db: Db,
  delivery: Pick<Delivery, "webhookId" | "gameId" | "kind" | "code" | "cause" | "body" | "createdAt">,
): Promise<void> {
  await db
    .insertInto("deliveries")
    .values({ ...delivery, id: nextId("deliveries"), tries: 0, dueAt: delivery.createdAt })
    .onConflict((conflict) => conflict.column("webhookId").doNothing())
    .execute();
}

/** The delivery that is due soonest. A game's statuses go in order, so each waits for the one before. Alerts never wait. */
export function findNextDelivery(db: Db): Promise<(Delivery & { dueAt: number }) | undefined> {
  return db
    .selectFrom("deliveries")
    .selectAll()
    .where("dueAt", "is not", null)
    .where(
      sql<boolean>`(kind = 'alert' or not exists (
        select 1 from deliveries earlier
        where earlier."gameId" = deliveries."gameId" and earlier.kind = 'status'
          and earlier.id < deliveries.id and earlier."dueAt" is not null))`,
    )
    .orderBy("dueAt")
    .orderBy("id")
    .limit(1)
    .$narrowType<{ dueAt: number }>()
    .executeTakeFirst();
}

/** Changes a delivery, unless another replica has begun a try since `seen` was read. */
export async function updateDelivery(
  db: Db,
  seen: Delivery,
  changes: Partial<Pick<Delivery, "tries" | "dueAt" | "deliveredAt" | "answer">>,
): Promise<void> {
  await db.updateTable("deliveries").set(changes).where("id", "=", seen.id).where("tries", "=", seen.tries).execute();
}
