// Appends the changes of status that follow from a write. A status is derived, so it can change in three ways: by
// another entry of its game, by the head's time, or by a new approver. The mark notes all three as last accounted for.
import { sql } from "kysely";
import { type EscrowState, type GameFacts, termsOf } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import { changesSince } from "../games/trail.ts";
import { isFinished } from "../protocol/documents.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { isExpired, isLive } from "./conditions.ts";
import { type Cursor, escrowState, readCursor } from "./cursor.ts";
import { DamagedMessage, readFactsOfAll } from "./facts.ts";
import { appendStatuses, gamesIn, lastFeedId, readFeed } from "./feed.ts";
import { oldestFirst } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";
import { findGamesWithWork } from "./search.ts";
import { findUnended, readTold } from "./told.ts";

type Mark = Tables["feed_mark"];

/** The games whose status may have changed, and which of them the feed has just seen opened. */
interface Suspects {
  gameIds: bigint[];
  opened: Set<bigint>;
}

/**
 * Ends every write that can change a status. An index that is not whole shows statuses that no game ever had, as
 * between a rollback and its repair. Then this leaves its work to the write that makes the index whole.
 */
export async function updateStatuses(db: Db, ruleSets: readonly RuleSet[]): Promise<void> {
  const cursor = await readCursor(db);
  if (!cursor.whole) return;
  const mark = await db.selectFrom("feed_mark").selectAll().executeTakeFirst();
  const { gameIds, opened } = mark ? await findChanged(db, cursor, mark) : await findAtStart(db, cursor);
  if (gameIds.length === 0 && mark?.approver === cursor.approver) return;

  const toldOf = await readTold(db, "feed", gameIds);
  const games = await readSoundGames(db, gameIds, escrowState(cursor));
  const changes = games.filter(termsOf).flatMap((facts) => {
    const told = toldOf.get(facts.gameId) ?? [];
    // A game that ended before the feed began can still have a refund, which must not bring up its past.
    const isHistory = told.length === 0 && !opened.has(facts.gameId) && isFinished(statusOf(facts));
    return isHistory ? [] : changesSince(facts, told, { ruleSets });
  });
  await appendStatuses(db, changes);

  const moved = { feedId: await lastFeedId(db), timestamp: cursor.head.timestamp, approver: cursor.approver };
  await (mark ? db.updateTable("feed_mark").set(moved) : db.insertInto("feed_mark").values(moved)).execute();
}

/** Leaves out a game with a damaged message, which would otherwise stop the index for all. Reading that game says why. */
async function readSoundGames(db: Db, gameIds: bigint[], escrow: EscrowState): Promise<GameFacts[]> {
  try {
    return await readFactsOfAll(db, gameIds, escrow, { withDeposits: false });
  } catch (error) {
    if (!(error instanceof DamagedMessage)) throw error;
    const others = gameIds.filter((gameId) => gameId !== error.gameId);
    return readSoundGames(db, others, escrow);
  }
}

/** Makes the next update start afresh, from the games that are on. */
export async function clearMark(db: Db): Promise<void> {
  await db.deleteFrom("feed_mark").execute();
}

async function findAtStart(db: Db, cursor: Cursor): Promise<Suspects> {
  const gameIds = new Set([...(await findUnended(db, "feed")), ...(await findCurrentGames(db, cursor))]);
  return { gameIds: [...gameIds], opened: new Set() };
}

async function findChanged(db: Db, cursor: Cursor, mark: Mark): Promise<Suspects> {
  const entries = await readFeed(db, mark.feedId);
  const gameIds = new Set([
    ...gamesIn(entries),
    ...(await findDeadlinesBetween(db, mark.timestamp, cursor.head.timestamp)),
    ...(mark.approver === cursor.approver ? [] : await findCurrentGames(db, cursor)),
  ]);
  return { gameIds: [...gameIds], opened: new Set(gamesIn(entries.filter(({ code }) => code === "Opened"))) };
}

/** The times come in either order, since a reorg can turn the clock back. */
async function findDeadlinesBetween(db: Db, ...times: [number, number]): Promise<bigint[]> {
  if (times[0] === times[1]) return [];
  const rows = await db
    .selectFrom("games")
    .select(["gameId", "serial"])
    .where(isLive(Math.min(...times)))
    .where(isExpired(Math.max(...times)))
    .execute();
  return oldestFirst(rows);
}

/** The games that are still on at chain time `now`, and those opened after call `serial`. */
export async function findLiveOrNewGames(db: Db, now: number, serial: number): Promise<bigint[]> {
  const { rows } = await sql<{ gameId: string; serial: number }>`
    select "gameId", serial from games where ${isLive(now)}
    union all select "gameId", serial from games where serial > ${serial}`.execute(db);
  return oldestFirst(rows);
}

/** Those that are on, with those that are yet to be opened on chain. */
async function findCurrentGames(db: Db, cursor: Cursor): Promise<bigint[]> {
  const live = await findLiveOrNewGames(db, cursor.head.timestamp, cursor.tip.serial);
  return [...live, ...(await findGamesWithWork(db, escrowState(cursor)))];
}
