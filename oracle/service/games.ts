import { gameDocument } from "../games/document.ts";
import { statusOf } from "../games/status.ts";
import type { Game, GamePage, GameStatus } from "../protocol/documents.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { readFacts, readFactsOfAll } from "../store/facts.ts";
import { readGameHistory } from "../store/history.ts";
import { findGames } from "../store/search.ts";
import type { Db } from "../store/store.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";

/** While someone is reading, the index follows the chain this closely. */
export const WATCHED_MS = 2_000;

export async function readGameDocument({ deployment }: Service, db: Db, cursor: Cursor, gameId: bigint): Promise<Game> {
  return gameDocument(
    deployment,
    await readFacts(db, gameId, escrowState(cursor)),
    await readGameHistory(db, gameId, cursor),
  );
}

export function getGame(service: Service, gameId: bigint): Promise<Game> {
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "read", (db, cursor) => readGameDocument(service, db, cursor, gameId));
}

export interface GameQuery {
  status?: GameStatus | undefined;
  after?: number | undefined;
  limit: number;
}

/** A page of games, newest first. */
export function listGames(
  service: Service,
  { status, after = Number.MAX_SAFE_INTEGER, limit }: GameQuery,
): Promise<GamePage> {
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "read", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const games: Game[] = [];
    for (let searched = after, last = after; ;) {
      const candidates = await findGames(db, escrow, status, searched, limit + 1);
      if (candidates.length === 0) return { games, next: null };
      const all = await readFactsOfAll(
        db,
        candidates.map(({ gameId }) => gameId),
        escrow,
      );
      for (const [i, facts] of all.entries()) {
        searched = candidates[i]?.position as number;
        if (status && statusOf(facts) !== status) continue;
        if (games.length === limit) return { games, next: last };
        games.push(gameDocument(service.deployment, facts, await readGameHistory(db, facts.gameId, cursor)));
        last = searched;
      }
    }
  });
}
