// A wallet's games, with what it has put in and had out.
import type { Address } from "viem";
import type { GameFacts } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import type { Takings } from "../games/takings.ts";
import type { WalletGames } from "../protocol/documents.ts";
import { readAnnouncements } from "../store/announcements.ts";
import { escrowState } from "../store/cursor.ts";
import { readFactsOfAll } from "../store/facts.ts";
import { findDepositsOf, readCredit, readTakings } from "../store/takings.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { WATCHED_MS } from "./games.ts";

export interface WalletQuery {
  wallet: Address;
  after?: number | undefined;
  limit: number;
}

/** A page of the games that the wallet has deposited in, by its latest deposit, newest first. */
export function listWalletGames(service: Service, query: WalletQuery): Promise<WalletGames> {
  const { wallet, after = Number.MAX_SAFE_INTEGER, limit } = query;
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "readAtLength", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const found = await findDepositsOf(db, wallet, after, limit + 1);
    const deposits = found.slice(0, limit);
    const gameIds = deposits.map(({ gameId }) => gameId);
    const facts = await readFactsOfAll(db, gameIds, escrow, { withDeposits: false });
    const takings = await readTakings(db, deposits, escrow.timestamp);
    const announcements = await readAnnouncements(db, gameIds);

    const games = deposits.map(({ gameId, amount, status, transactionHash }, i) => ({
      gameId,
      title: announcements.get(gameId)?.message.title ?? null,
      status: statusOf(facts[i] as GameFacts),
      buyIn: amount,
      deposit: { status, transactionHash },
      ...(takings[i] as Takings),
    }));
    const next = found.length > limit ? (deposits.at(-1)?.serial ?? null) : null;
    return { wallet, credit: await readCredit(db, wallet), games, next };
  });
}
