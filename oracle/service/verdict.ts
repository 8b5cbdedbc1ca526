import { statusOf } from "../games/status.ts";
import { type DepositQuery, type Holding, verdictOf } from "../games/verdict.ts";
import type { Verdict } from "../protocol/documents.ts";
import { escrowState } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import { findDeposits } from "../store/search.ts";
import type { Service } from "./context.ts";
import { catchUpToNow, withIndex } from "./freshness.ts";
import { WATCHED_MS } from "./games.ts";

/** A "yes" comes straight from the index, since `lock` checks again. A "no" turns a player away, so it waits for a new head. */
export async function giveVerdict(service: Service, query: DepositQuery): Promise<Verdict> {
  const askedAt = Date.now();
  const verdict = await fromIndex(service, query);
  if (verdict.ok) {
    service.indexer.nudge(WATCHED_MS);
    return verdict;
  }
  await catchUpToNow(service, askedAt);
  return fromIndex(service, query);
}

function fromIndex(service: Service, query: DepositQuery): Promise<Verdict> {
  return withIndex(service, "read", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const holdings: Holding[] = [];
    for (const { deposit, game, hasMessages } of await findDeposits(db, escrow, query.wallet, query.gameId)) {
      const { gameId, referee } = game;
      const facts = hasMessages
        ? await readFacts(db, gameId, escrow)
        : { gameId, escrow, chain: game, deposits: [], messages: [], failures: [] };
      holdings.push({ deposit, referee, gameStatus: statusOf(facts) });
    }
    return verdictOf(query, holdings, escrow);
  });
}
