// The games that have an Open and are not on chain yet. Without a list of them, every Open would have to be looked at.
import { sql } from "kysely";
import { inChunks } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** Lists those that belong there. It is for new Opens, and for games that a reorg may have taken off the chain. */
export async function noteIfUnopened(db: Db, gameIds: bigint[]): Promise<void> {
  await inChunks(gameIds.map(String), async (ids) => {
    const { rows } = await sql`
      insert into unopened select "gameId", min(id) from messages
      where type = 'Open' and "gameId" in (${sql.join(ids)})
        and not exists (select 1 from games where games."gameId" = messages."gameId")
      group by "gameId" on conflict do nothing`.execute(db);
    return rows;
  });
}

export async function noteOpened(db: Db, gameIds: bigint[]): Promise<void> {
  await inChunks(gameIds.map(String), (ids) => db.deleteFrom("unopened").where("gameId", "in", ids).execute());
}

/** Oldest first. */
export function readUnopened(db: Db): Promise<Tables["unopened"][]> {
  return db.selectFrom("unopened").selectAll().orderBy("messageId").execute();
}
