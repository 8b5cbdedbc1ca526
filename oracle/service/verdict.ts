import { type EscrowState, type GameFacts, depositStateOf, termsOf } from "../games/facts.ts";
import { isUnderWay } from "../games/relay.ts";
import { statusOf } from "../games/status.ts";
import { type DepositQuery, type Holding, type Prospects, verdictOf } from "../games/verdict.ts";
import type { Verdict } from "../protocol/documents.ts";
import { escrowState } from "../store/cursor.ts";
import { readFacts, readFactsOfAll } from "../store/facts.ts";
import { findRelayedGames, readRelays } from "../store/relays.ts";
import { inChunks } from "../store/rows.ts";
import { findDeposits } from "../store/search.ts";
import type { Db } from "../store/store.ts";
import type { Service } from "./context.ts";
import { catchUpToNow, withIndex } from "./freshness.ts";
import { WATCHED_MS } from "./games.ts";

/**
 * A "yes" comes straight from the index, since `lock` checks again. A "no" turns a player away, so it waits for a new
 * head. So does a "yes" while the provider lacks a call of the index, since that may be this deposit.
 */
export async function giveVerdict(service: Service, query: DepositQuery): Promise<Verdict> {
  const askedAt = Date.now();
  const verdict = await fromIndex(service, query);
  if (verdict.ok && service.indexer.disputedMs() === undefined) {
    service.indexer.nudge(WATCHED_MS);
    return verdict;
  }
  await catchUpToNow(service, askedAt);
  return fromIndex(service, query);
}

function fromIndex(service: Service, query: DepositQuery): Promise<Verdict> {
  return withIndex(service, "readPromptly", async (db, cursor) => {
    const escrow = escrowState(cursor);
    const holdings = await readHoldings(db, escrow, query);
    const verdict = verdictOf(query, holdings, escrow);
    if (verdict.reason !== "no_deposit") return verdict;
    return verdictOf(query, holdings, escrow, await readProspects(db, escrow, query));
  });
}

/** A house wallet sits at every table, so its games are read together. */
export async function readHoldings(db: Db, escrow: EscrowState, query: DepositQuery): Promise<Holding[]> {
  const found = await findDeposits(db, escrow, query.wallet, query.gameId);
  const gameIds = found.filter(({ hasMessages }) => hasMessages).map(({ game }) => game.gameId);
  const games = await readFactsOfAll(db, gameIds, escrow);
  const factsOf = new Map(games.map((facts) => [facts.gameId, facts]));

  return found.map(({ deposit, game }) => {
    const { gameId, referee } = game;
    const ofChain = { gameId, escrow, chain: game, deposits: [], messages: [], withdrawals: [], failures: [] };
    const facts = factsOf.get(gameId) ?? ofChain;
    return { deposit, state: depositStateOf(facts, deposit), referee, gameStatus: statusOf(facts) };
  });
}

async function readProspects(db: Db, escrow: EscrowState, query: DepositQuery): Promise<Prospects> {
  const gameIds = await findRelayedGames(db, query.wallet);
  const relays = await inChunks(gameIds, (some) => readRelays(db, ...some));
  const own = relays.filter(({ wallet }) => wallet === query.wallet);
  const isArriving = (facts: GameFacts): boolean =>
    own.some((relay) => relay.gameId === facts.gameId && isUnderWay(facts, relay));
  const games = await readFactsOfAll(db, gameIds, escrow);
  const arriving = games.filter(isArriving).flatMap(({ chain }) => chain ?? []);

  const named = query.gameId === undefined ? undefined : await readFacts(db, query.gameId, escrow);
  return { arriving, gameStatus: named && termsOf(named) && statusOf(named) };
}
