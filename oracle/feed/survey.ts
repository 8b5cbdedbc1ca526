// One look over the games: what is to be told since the last.
import { termsOf } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import { isFinished } from "../protocol/documents.ts";
import { sameMembers } from "../protocol/seats.ts";
import { escrowState, readCursor } from "../store/cursor.ts";
import { type Bookmark, findLiveOrNewGames, readBookmark, readTold } from "../store/deliveries.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { findGamesWithWork } from "../store/search.ts";
import type { Db } from "../store/store.ts";
import { alertNotices, type Notice, statusNotices } from "./notices.ts";

/** What happened while nobody looked for this long is history, and is left untold. */
const HISTORY_MS = 24 * 3_600_000;
/** How stale the bookmark's time may get while nothing happens. */
const IDLE_MS = 3_600_000;

/** Returns what to queue and the bookmark to leave, or nothing where there is nothing to write. */
export async function survey(db: Db, now: number): Promise<{ notices: Notice[]; bookmark: Bookmark } | undefined> {
  const cursor = await readCursor(db);
  if (!cursor.whole) return undefined;
  const escrow = escrowState(cursor);
  const { serial } = cursor.tip;
  const last = (await readBookmark(db)) ?? { serial, at: 0, following: [] };
  const skipPast = now - last.at > HISTORY_MS;

  const current = new Set([
    ...last.following.map(BigInt),
    ...(await findLiveOrNewGames(db, escrow.timestamp, skipPast ? serial : last.serial)),
  ]);
  // A game that ended long ago can still have a refund that fails.
  const gameIds = [...new Set([...current, ...(await findGamesWithWork(db, escrow))])];
  const toldOf = Map.groupBy(await readTold(db, gameIds), ({ gameId }) => gameId);

  const notices: Notice[] = [];
  const following: string[] = [];
  for (const facts of (await readFactsOfAll(db, gameIds, escrow)).filter(termsOf)) {
    const told = toldOf.get(String(facts.gameId)) ?? [];
    const unfinished = !isFinished(statusOf(facts));
    if (unfinished) following.push(String(facts.gameId));
    if (unfinished || current.has(facts.gameId)) notices.push(...statusNotices(facts, told, skipPast));
    notices.push(...alertNotices(facts, told, now));
  }

  const unchanged = serial === last.serial && sameMembers(following, last.following) && now - last.at < IDLE_MS;
  return notices.length === 0 && unchanged ? undefined : { notices, bookmark: { serial, at: now, following } };
}
