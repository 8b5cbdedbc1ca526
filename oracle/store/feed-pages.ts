// The feed as the event stream reads it: a page at a time, with the wallets that each entry concerns.
import type { Address } from "viem";
import { type FeedEntry, gamesIn } from "./feed.ts";
import type { Db } from "./schema.ts";

export const ENTRIES_IN_A_PAGE = 200;

export interface Stretch {
  /** The entries come after this id, and up to and including `through`. */
  after: number;
  through?: number | undefined;
  gameId?: bigint | undefined;
}

/** Oldest first. */
export function readFeedPage(db: Db, { after, through, gameId }: Stretch): Promise<FeedEntry[]> {
  let query = db.selectFrom("feed").selectAll().where("id", ">", after);
  if (through !== undefined) query = query.where("id", "<=", through);
  if (gameId !== undefined) query = query.where("gameId", "=", String(gameId));
  return query.orderBy("id").limit(ENTRIES_IN_A_PAGE).execute();
}

/** The last entry whose id is at most `id`. */
export function readEntryAt(db: Db, id = Number.MAX_SAFE_INTEGER): Promise<FeedEntry | undefined> {
  return db.selectFrom("feed").selectAll().where("id", "<=", id).orderBy("id", "desc").limit(1).executeTakeFirst();
}

/** By game, and then by wallet: the id of the first entry that names the wallet there. */
export type Members = Map<string | null, Map<Address, number>>;

/** The wallets of these entries' games. One whose deposit is older than the feed has been there from 0. */
export async function readMembers(db: Db, entries: FeedEntry[]): Promise<Members> {
  const ids = gamesIn(entries).map(String);
  if (ids.length === 0) return new Map();
  const depositors = await db.selectFrom("deposits").select(["gameId", "wallet"]).where("gameId", "in", ids).execute();
  const named = await db
    .selectFrom("feed")
    .select(["gameId", "wallet", "code", "id"])
    .where("gameId", "in", ids)
    .where("wallet", "is not", null)
    .$narrowType<{ wallet: Address }>()
    .execute();

  const members: Members = new Map(ids.map((id) => [id, new Map<Address, number>()]));
  for (const { gameId, wallet } of depositors) members.get(gameId)?.set(wallet, 0);
  // Newest first, so that the first entry has the last word.
  for (const { gameId, wallet, code, id } of named.toSorted((a, b) => b.id - a.id)) {
    if (code === "Deposited") members.get(gameId)?.set(wallet, id);
    // A deposit that is refunded before the feed has seen one is older than the feed.
    if (code === "Refunded") members.get(gameId)?.set(wallet, 0);
  }
  return members;
}
