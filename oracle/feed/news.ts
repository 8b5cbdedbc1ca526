// What the webhook has yet to be told: the feed's changes of status since the bookmark, and the alerts that hold.
import { type GameFacts, termsOf } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import { changesSince, isReturn, isTold, type StatusChange, type Told } from "../games/trail.ts";
import { type GameStatus, isFinished } from "../protocol/documents.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { type Cursor, escrowState, readCursor } from "../store/cursor.ts";
import { type Bookmark, readAlerts, readBookmark } from "../store/deliveries.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { findLiveOrNewGames } from "../store/feed-statuses.ts";
import { type FeedEntry, gamesIn, lastFeedId, readFeed } from "../store/feed.ts";
import { findGamesWithWork } from "../store/search.ts";
import type { Db } from "../store/store.ts";
import { findUnended, readTold } from "../store/told.ts";
import { findGamesNearAnEnd } from "../store/watch.ts";
import { alertsAbout, DAY_SECONDS, type Notice } from "./notices.ts";

/** What happened while nobody looked for this long is history, and is left untold. */
const HISTORY_MS = 24 * 3_600_000;
/** How stale the bookmark's time may get while nothing happens. */
const IDLE_MS = 3_600_000;

/** The games to look at, and how to find the changes of one that follow those which the webhook was told. */
interface Source {
  gameIds: bigint[];
  changesOf: (facts: GameFacts, told: Told[], ruleSets: readonly RuleSet[]) => StatusChange[];
}

/** Returns what to queue and the bookmark to leave, or nothing where there is nothing to write. */
export async function readNews(
  db: Db,
  now: number,
  ruleSets: readonly RuleSet[],
): Promise<{ notices: Notice[]; bookmark: Bookmark } | undefined> {
  const cursor = await readCursor(db);
  if (!cursor.whole) return undefined;
  const stored = await readBookmark(db);
  const last = stored && now - stored.at <= HISTORY_MS ? stored : undefined;
  const hasPlace = last && "feedId" in last;
  const source = hasPlace ? await fromFeed(db, last.feedId) : await fromFacts(db, cursor, last?.serial, stored);

  // Two of the alerts come with the time alone, so no entry announces them.
  const nearAnEnd = await findGamesNearAnEnd(db, cursor.head.timestamp, DAY_SECONDS);
  const gameIds = [...new Set([...source.gameIds, ...nearAnEnd])];
  const games = await readFactsOfAll(db, gameIds, escrowState(cursor));
  const alertsOf = await readAlerts(db, gameIds);
  const toldOf = await readTold(db, "deliveries", source.gameIds);

  const notices: Notice[] = [];
  for (const facts of games.filter(termsOf)) {
    const referee = termsOf(facts)?.referee;
    const changes = source.changesOf(facts, toldOf.get(facts.gameId) ?? [], ruleSets);
    for (const { status, ...change } of changes) notices.push({ ...change, kind: "status", code: status, referee });
    // An alert asks a person to act, so a problem that has passed by now is not sent.
    for (const alert of alertsAbout(facts, now)) {
      const isQueued = alertsOf
        .get(facts.gameId)
        ?.some(({ code, cause }) => code === alert.code && cause === alert.cause);
      if (!isQueued) notices.push({ ...alert, kind: "alert", referee });
    }
  }

  const feedId = await lastFeedId(db);
  const isCurrent = hasPlace && last.feedId === feedId && now - last.at < IDLE_MS;
  return notices.length === 0 && isCurrent ? undefined : { notices, bookmark: { feedId, at: now } };
}

function toChange({ gameId, code, cause, text }: FeedEntry): StatusChange {
  return { gameId: BigInt(gameId as string), status: code as GameStatus, cause, text: text as string };
}

async function fromFeed(db: Db, feedId: number): Promise<Source> {
  const entries = await readFeed(db, feedId);
  const statuses = entries.filter(({ kind }) => kind === "status").map(toChange);
  const byGame = Map.groupBy(statuses, ({ gameId }) => gameId);
  return {
    gameIds: gamesIn(entries),
    changesOf(facts, told, ruleSets) {
      const changes = byGame.get(facts.gameId) ?? [];
      const lastTold = told.at(-1);
      const hadEnded = lastTold && isFinished(lastTold.status);
      if (hadEnded && isFinished(statusOf(facts))) return [];
      // The webhook's record can differ from the feed's, having begun at another time. A return is counted on its own.
      const wentBack = changes.some((change) => isReturn(change) || isTold(told, change));
      return wentBack ? changesSince(facts, told, { ruleSets }) : changes;
    },
  };
}

/**
 * For a webhook with no place in the feed. A new one, or one that has been away for too long, gets only the present
 * status of each game that is or was still on. After an upgrade, it goes on from the call `serial` and misses nothing.
 */
async function fromFacts(db: Db, cursor: Cursor, serial: number | undefined, stale?: Bookmark): Promise<Source> {
  const current = new Set([
    ...(await findUnended(db, "deliveries", stale && "feedId" in stale ? stale.feedId : undefined)),
    ...(await findLiveOrNewGames(db, cursor.head.timestamp, serial ?? cursor.tip.serial)),
  ]);
  return {
    // A game that ended long ago can still have a refund that fails.
    gameIds: [...new Set([...current, ...(await findGamesWithWork(db, escrowState(cursor)))])],
    changesOf(facts, told, ruleSets) {
      const isHistory = isFinished(statusOf(facts)) && !current.has(facts.gameId);
      return isHistory ? [] : changesSince(facts, told, { skipPast: serial === undefined, ruleSets });
    },
  };
}
