import { type EscrowState, standingOf, termsOf } from "../games/facts.ts";
import { isUnderWay } from "../games/relay.ts";
import { statusOf } from "../games/status.ts";
import { type DepositQuery, type Holding, type Prospects, verdictOf } from "../games/verdict.ts";
import type { Verdict } from "../protocol/documents.ts";
import { escrowState } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import { findRelayedGames, readRelays } from "../store/relays.ts";
import { findDeposits } from "../store/search.ts";
import type { Db } from "../store/store.ts";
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
  return withIndex(service, "readPromptly", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const holdings: Holding[] = [];
    for (const { deposit, game, hasMessages } of await findDeposits(db, escrow, query.wallet, query.gameId)) {
      const { gameId, referee } = game;
      const facts = hasMessages
        ? await readFacts(db, gameId, escrow)
        : { gameId, escrow, chain: game, deposits: [], messages: [], withdrawals: [], failures: [] };
      holdings.push({ deposit, standing: standingOf(facts, deposit), referee, gameStatus: statusOf(facts) });
    }
    const verdict = verdictOf(query, holdings, escrow);
    if (verdict.reason !== "no_deposit") return verdict;
    return verdictOf(query, holdings, escrow, await readProspects(db, escrow, query));
  });
}

async function readProspects(db: Db, escrow: EscrowState, query: DepositQuery): Promise<Prospects> {
  const arriving: Prospects["arriving"] = [];
  for (const gameId of await findRelayedGames(db, query.wallet)) {
    const facts = await readFacts(db, gameId, escrow);
    const relays = await readRelays(db, gameId);
    const isArriving = relays.some((relay) => relay.wallet === query.wallet && isUnderWay(facts, relay));
    if (isArriving && facts.chain) arriving.push(facts.chain);
  }
  const named = query.gameId === undefined ? undefined : await readFacts(db, query.gameId, escrow);
  return { arriving, gameStatus: named && termsOf(named) && statusOf(named) };
}
