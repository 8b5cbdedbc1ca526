// Taking on a deposit that the operator will send.
import type { Hex } from "viem";
import type { DepositAuthorization } from "../escrow/usdc/authorization.ts";
import { balanceOf } from "../escrow/usdc/token.ts";
import {
  capReached,
  isRepeatRelay,
  type Relay,
  type RelayCaps,
  type RelayFacts,
  type RelayRequest,
  screenRelay,
} from "../games/relay.ts";
import { hashTypedData } from "../protocol/eip712.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverQuickly } from "../protocol/recover.ts";
import { isCanonical, unwrapSignature } from "../protocol/signatures.ts";
import type { Block } from "../rpc/blocks.ts";
import { authorizationFor, timeOf } from "./authorization.ts";
import type { Service } from "./context.ts";
import { catchUp } from "./freshness.ts";
import { getGame, type Taken } from "./games.ts";
import { recallRelays, storeDeposit, type Tried } from "./store-deposits.ts";
import { requireOperator } from "./store-messages.ts";
import { tryDeposit } from "./try-deposit.ts";
import { passesInGroup } from "./try-together.ts";

/** The most balances that one request has read again. */
const RECHECKS = 64;

/** Simulates a deposit and stores it. When this resolves, it is on disk; when it throws, it is not taken on. */
export async function takeDeposit(service: Service, given: RelayRequest): Promise<Taken> {
  const { relay: caps } = service;
  const { gameId, wallet } = given;
  if (!caps) throw new Problem("relay_off", "This oracle does not relay deposits.");
  if (!service.key) throw new Problem("read_only", "This oracle has no operator key, so it cannot relay.");

  await catchUp(service);
  const tried = await tryAtHead(service, given, caps);
  if (tried === "repeat") return { repeat: true, game: await getGame(service, gameId) };

  const taken = await storeDeposit(service, tried);
  if (!taken.repeat) {
    service.log.info({ gameId: String(gameId), wallet }, "accepted a deposit to relay");
    service.onMessage();
  }
  return taken;
}

/** Throws the reason why the deposit is not taken on at the index's head, if there is one. */
async function tryAtHead(service: Service, given: RelayRequest, caps: RelayCaps): Promise<Tried | "repeat"> {
  const { facts, cursor } = await recallRelays(service, given.gameId);
  const { head } = cursor;
  const authorization = await authorizationFor(service, facts.game, given);
  const request = { ...given, signature: await signatureToSend(given, authorization) };
  if (isRepeatRelay(facts, request)) return "repeat";

  requireOperator(service, cursor);
  // The queue is left out for now: some of it may have to give way.
  screenRelay({ ...facts, queue: [] }, request, caps, timeOf(facts.game));
  const hasPassed = isCanonical(request.signature) && (await passesInGroup(service, { request, head }));
  if (!hasPassed) await tryDeposit(service, { request, posted: given.signature, authorization }, head);
  const emptied = capReached(facts, request, caps) ? await findEmptied(service, facts, head) : [];
  return { request, caps, emptied };
}

/** USDC takes a key's signature in one form only. A smart wallet's is its own business, and is left as it is. */
async function signatureToSend({ wallet, signature }: RelayRequest, authorization: DepositAuthorization): Promise<Hex> {
  const bare = unwrapSignature(signature);
  if (isCanonical(bare)) return bare;
  const recovered = await recoverQuickly(hashTypedData(authorization), bare);
  return recovered?.signer === wallet ? recovered.signature : bare;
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
