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

/** So many are read at a time, since each may hold a large Result. */
const GAMES_IN_A_STEP = 10;
/** A page ends early once its games hold this many, which is about 2 MB. */
export const BALLOTS_IN_A_PAGE = 16_384;

/** A page of games, newest first. */
export function listGames(
  service: Service,
  { status, after = Number.MAX_SAFE_INTEGER, limit }: GameQuery,
): Promise<GamePage> {
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "readAtLength", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const games: Game[] = [];
    let ballots = 0;
    for (let searched = after, last = after; ;) {
      const candidates = await findGames(db, escrow, status, searched, Math.min(limit + 1, GAMES_IN_A_STEP));
      if (candidates.length === 0) return { games, next: null };
      const all = await readFactsOfAll(
        db,
        candidates.map(({ gameId }) => gameId),
        escrow,
      );
      for (const [i, facts] of all.entries()) {
        searched = candidates[i]?.position as number;
        if (status && statusOf(facts) !== status) continue;
        if (games.length === limit || ballots >= BALLOTS_IN_A_PAGE) return { games, next: last };
        games.push(gameDocument(service.deployment, facts, await readGameHistory(db, facts.gameId, cursor)));
        ballots += games.at(-1)?.proposal?.result.message.ballots.length ?? 0;
        last = searched;
      }
    }
  });
}
