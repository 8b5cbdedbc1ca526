// The changes of status that are on record. The feed and the webhooks' outbox keep them in the same columns.
import { type RawBuilder, sql } from "kysely";
import type { Told } from "../games/trail.ts";
import { type GameStatus, isFinished } from "../protocol/documents.ts";
import { inChunks } from "./rows.ts";
import type { Db } from "./schema.ts";

type Table = "feed" | "deliveries";

/** A named receiver's rows are copies, of what passed its filter. */
const isRecord = (table: Table): RawBuilder<boolean> => (table === "feed" ? sql`true` : sql`receiver = ''`);

/** Each game's, oldest first. A game with none is left out. */
export async function readTold(db: Db, table: Table, gameIds: bigint[]): Promise<Map<bigint, Told[]>> {
  const rows = await inChunks(gameIds.map(String), (ids) =>
    db
      .selectFrom(table)
      .select(["gameId", "code as status", "cause"])
      .where("gameId", "in", ids)
      .where("kind", "=", "status")
      .where(isRecord(table))
      .orderBy("id")
      .$narrowType<{ gameId: string; status: GameStatus }>()
      .execute(),
  );
  return Map.groupBy(rows, ({ gameId }) => BigInt(gameId));
}

/**
 * The games whose end is not on record yet. `feedId` says that the table was up to date at that entry of the feed. Then
 * only the games with a later entry are looked at, and the rest of those that are on are left out. Otherwise all are.
 */
export async function findUnended(db: Db, table: Table, feedId?: number): Promise<bigint[]> {
  const isSuspect =
    feedId === undefined ? sql`true` : sql`"gameId" in (select "gameId" from feed where id > ${feedId})`;
  const { rows } = await sql<{ gameId: string; code: GameStatus }>`
    select "gameId", code from ${sql.table(table)}
    where id in (select max(id) from ${sql.table(table)} where kind = 'status' and ${isRecord(table)} and ${isSuspect} group by "gameId")
    order by id`.execute(db);
  return rows.filter(({ code }) => !isFinished(code)).map(({ gameId }) => BigInt(gameId));
}
