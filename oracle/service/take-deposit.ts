// Taking on a deposit that the operator will send.
import { hashTypedData } from "viem";
import { balanceOf } from "../escrow/usdc/token.ts";
import {
  admitRelay,
  capReached,
  emptiedFailure,
  isRepeatRelay,
  isTimely,
  type Relay,
  type RelayFacts,
  type RelayRequest,
  screenRelay,
} from "../games/relay.ts";
import type { Game } from "../protocol/documents.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverSigner, unwrapSignature } from "../protocol/signatures.ts";
import type { Block } from "../rpc/blocks.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { insertFailure, readFacts } from "../store/facts.ts";
import { countRelaysSent, findWaitingRelays, insertRelay, readRelays } from "../store/relays.ts";
import type { Db } from "../store/store.ts";
import { authorizationFor, timeOf } from "./authorization.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";
import { getGame, readGameDocument } from "./games.ts";
import { requireOperator } from "./take-message.ts";
import { tryDeposit } from "./try-deposit.ts";

const DAY_MS = 24 * 3_600_000;
/** The most balances that one request has read again. */
const RECHECKS = 64;

/** Simulates a deposit and stores it. When this resolves, it is on disk; when it throws, nothing has changed. */
export async function takeDeposit(service: Service, given: RelayRequest): Promise<{ repeat: boolean; game: Game }> {
  const { relay: caps } = service;
  const { gameId, wallet } = given;
  if (!caps) throw new Problem("relay_off", "This oracle does not relay deposits.");
  if (!service.key) throw new Problem("read_only", "This oracle has no operator key, so it cannot relay.");

  await catchUp(service, Date.now());
  const { facts, cursor } = await withIndex(service, "read", async (db, cursor) => ({
    facts: await readRelayFacts(db, cursor, gameId),
    cursor,
  }));
  const authorization = await authorizationFor(service, facts.game, given);
  const digest = hashTypedData(authorization);
  const bare = unwrapSignature(given.signature);
  const recovered = await recoverSigner(digest, bare);
  const request = { ...given, signature: recovered?.signer === wallet ? recovered.signature : bare };
  if (isRepeatRelay(facts, request)) return { repeat: true, game: await getGame(service, gameId) };

  requireOperator(service, cursor);
  // The queue is left out for now: some of it may have to give way.
  screenRelay({ ...facts, queue: [] }, request, caps, timeOf(facts.game));
  const candidate = { request, posted: given.signature, authorization, digest, signer: recovered?.signer ?? null };
  await tryDeposit(service, candidate, cursor.head);
  const emptied = capReached(facts, request, caps) ? await findEmptied(service, facts, cursor.head) : [];

  const taken = await withIndex(service, "write", async (db, cursor) => {
    for (const relay of emptied) await insertFailure(db, relay.gameId, emptiedFailure(relay));
    const facts = await readRelayFacts(db, cursor, gameId);
    const repeat = isRepeatRelay(facts, request);
    if (!repeat) {
      requireOperator(service, cursor);
      admitRelay(facts, request, caps, timeOf(facts.game));
      await insertRelay(db, request);
    }
    return { repeat, game: await readGameDocument(service, db, cursor, gameId) };
  });
  if (!taken.repeat) {
    service.log.info({ gameId: String(gameId), wallet }, "accepted a deposit to relay");
    service.onMessage();
  }
  return taken;
}

async function readRelayFacts(db: Db, cursor: Cursor, gameId: bigint): Promise<RelayFacts> {
  const escrow = escrowState(cursor);
  return {
    game: await readFacts(db, gameId, escrow),
    relays: await readRelays(db, gameId),
    queue: (await findWaitingRelays(db, escrow)).filter((relay) => isTimely(relay, escrow)),
    sentToday: await countRelaysSent(db, Date.now() - DAY_MS),
  };
}

/**
 * The queued requests whose wallets no longer hold the buy-in. The sender drops each in its turn, but while it is busy
 * one buy-in could be passed from wallet to wallet until the queue fills a cap.
 */
async function findEmptied({ chain, setup }: Service, { game, queue }: RelayFacts, head: Block): Promise<Relay[]> {
  const isHere = ({ gameId }: Relay): number => Number(gameId === game.gameId);
  const suspects = queue.toSorted((a, b) => isHere(a) - isHere(b)).slice(-RECHECKS);
  const isShort = await Promise.all(
    suspects.map(async ({ wallet, buyIn }) => (await balanceOf(chain, setup.token, wallet, head.hash)) < buyIn),
  );
  return suspects.filter((_, i) => isShort[i]);
}
