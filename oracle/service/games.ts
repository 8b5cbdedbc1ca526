import { setImmediate } from "node:timers/promises";
import { gameDocument, type GameHistory } from "../games/document.ts";
import { statusOf } from "../games/status.ts";
import type { Game, GameFilters, GamePage } from "../protocol/documents.ts";
import { Problem } from "../protocol/problems.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { readGameHistories } from "../store/history.ts";
import { findGames } from "../store/search.ts";
import type { Db } from "../store/store.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";

/** While someone is reading, the index follows the chain this closely. */
export const WATCHED_MS = 2_000;

async function readGameDocuments(
  { deployment, ruleSets }: Service,
  db: Db,
  cursor: Cursor,
  gameIds: bigint[],
): Promise<Game[]> {
  const games = await readFactsOfAll(db, gameIds, escrowState(cursor));
  const histories = await readGameHistories(db, gameIds, cursor);
  return games.map((facts, i) => gameDocument(deployment, facts, histories[i] as GameHistory, ruleSets));
}

/** As the index has it. It costs no RPC call. */
export async function readGameDocument(service: Service, gameId: bigint): Promise<Game> {
  const [game] = await withIndex(service, "read", (db, cursor) => readGameDocuments(service, db, cursor, [gameId]));
  return game as Game;
}

export function getGame(service: Service, gameId: bigint): Promise<Game> {
  service.indexer.nudge(WATCHED_MS);
  return readGameDocument(service, gameId);
}

/** The answer to a message or a deposit. `repeat` is true where the oracle had it already. */
export interface Taken {
  repeat: boolean;
  game: Game;
}

/** Whether one of a group was let in, and to which game. */
export type Admission = { gameId: bigint; repeat: boolean } | Problem;

/** The answers to a group of requests. Each that was not refused gets its game, as the whole group has left it. */
export async function withGames(
  service: Service,
  db: Db,
  cursor: Cursor,
  admissions: Admission[],
): Promise<(Taken | Problem)[]> {
  const gameIds = [
    ...new Set(admissions.flatMap((admission) => (admission instanceof Problem ? [] : admission.gameId))),
  ];
  const games = await readGameDocuments(service, db, cursor, gameIds);
  return admissions.map((admission) =>
    admission instanceof Problem
      ? admission
      : { repeat: admission.repeat, game: games[gameIds.indexOf(admission.gameId)] as Game },
  );
}

export interface GameQuery extends GameFilters {
  after?: number | undefined;
  limit: number;
}

/** So many are read at a time, since each may hold a large Result. */
export const GAMES_IN_A_STEP = 10;
/** A page ends early once its games hold this many, which is about 2 MB. */
export const BALLOTS_IN_A_PAGE = 16_384;

/** A page of games, newest first. */
export function listGames(
  service: Service,
  { after = Number.MAX_SAFE_INTEGER, limit, ...filters }: GameQuery,
): Promise<GamePage> {
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "readAtLength", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const games: Game[] = [];
    let ballots = 0;
    for (let searched = after, last = after; ;) {
      const candidates = await findGames(db, escrow, filters, searched, Math.min(limit + 1, GAMES_IN_A_STEP));
      if (candidates.length === 0) return { games, next: null };
      const gameIds = candidates.map(({ gameId }) => gameId);
      const all = await readFactsOfAll(db, gameIds, escrow);
      const histories = await readGameHistories(db, gameIds, cursor);
      for (const [i, facts] of all.entries()) {
        searched = candidates[i]?.position as number;
        if (filters.status && statusOf(facts) !== filters.status) continue;
        if (games.length === limit || ballots >= BALLOTS_IN_A_PAGE) return { games, next: last };
        // A large Result is slow to recount, so others get the thread between any two.
        await setImmediate();
        games.push(gameDocument(service.deployment, facts, histories[i] as GameHistory, service.ruleSets));
        ballots += games.at(-1)?.proposal?.result.message.ballots.length ?? 0;
        last = searched;
      }
    }
  });
}
