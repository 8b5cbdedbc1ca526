// Deposits to relay: what is known that bears on them, and storing those that have passed their simulation.
import {
  admitRelay,
  emptiedFailure,
  isRepeatRelay,
  isTimely,
  type Relay,
  type RelayCaps,
  type RelayFacts,
  type RelayRequest,
} from "../games/relay.ts";
import { Problem } from "../protocol/problems.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { insertFailure, readFactsOfAll } from "../store/facts.ts";
import { countRelaysSent, findWaitingRelays, insertRelays, readRelays } from "../store/relays.ts";
import type { Db } from "../store/store.ts";
import { timeOf } from "./authorization.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { type Taken, withGames } from "./games.ts";
import { asRefusal, inGroups } from "./groups.ts";
import { requireOperator } from "./store-messages.ts";

const DAY_MS = 24 * 3_600_000;

/** The facts for each of the games. They share one queue, and a game that is named twice has one list of relays. */
export async function readRelayFacts(db: Db, cursor: Cursor, gameIds: bigint[]): Promise<RelayFacts[]> {
  const escrow = escrowState(cursor);
  const distinct = [...new Set(gameIds)];
  const games = await readFactsOfAll(db, distinct, escrow);
  const relays = Map.groupBy(await readRelays(db, ...distinct), ({ gameId }) => gameId);
  const queue = (await findWaitingRelays(db, escrow)).filter((relay) => isTimely(relay, escrow));
  const sentToday = await countRelaysSent(db, Date.now() - DAY_MS);
  const facts = games.map((game) => ({ game, relays: relays.get(game.gameId) ?? [], queue, sentToday }));
  return gameIds.map((gameId) => facts[distinct.indexOf(gameId)] as RelayFacts);
}

export const recallRelays = inGroups<bigint, { facts: RelayFacts; cursor: Cursor }>((service, gameIds) =>
  withIndex(service, "read", async (db, cursor) =>
    (await readRelayFacts(db, cursor, gameIds)).map((facts) => ({ facts, cursor })),
  ),
);

export interface Tried {
  request: RelayRequest;
  caps: RelayCaps;
  /** Queued requests that must give way, since their wallets no longer hold the buy-in. */
  emptied: Relay[];
}

export const storeDeposit = inGroups<Tried, Taken>((service, group) =>
  withIndex(service, "write", async (db, cursor) => {
    for (const relay of new Set(group.flatMap(({ emptied }) => emptied)))
      await insertFailure(db, relay.gameId, emptiedFailure(relay));
    const gameIds = group.map(({ request }) => request.gameId);
    const facts = await readRelayFacts(db, cursor, gameIds);

    const admissions = group.map((tried, i) => {
      try {
        return judge(service, cursor, facts[i] as RelayFacts, tried);
      } catch (error) {
        return asRefusal(error);
      }
    });
    const admitted = admissions.flatMap((admission) =>
      admission instanceof Problem || admission.repeat ? [] : admission,
    );
    await insertRelays(db, admitted);
    return withGames(service, db, cursor, admissions);
  }),
);

function judge(
  service: Service,
  cursor: Cursor,
  facts: RelayFacts,
  { request, caps }: Tried,
): RelayRequest & { repeat: boolean } {
  if (isRepeatRelay(facts, request)) return { ...request, repeat: true };
  requireOperator(service, cursor);
  admitRelay(facts, request, caps, timeOf(facts.game));

  // It counts against the caps of those after it in the group.
  const relay = { ...request, state: "waiting", buyIn: facts.game.chain?.buyIn ?? 0n } as const;
  facts.relays.push(relay);
  facts.queue.push(relay);
  return { ...request, repeat: false };
}
