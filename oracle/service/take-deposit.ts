// Taking on a deposit that the operator will send.
import { type Address, hashTypedData, type Hex, toHex } from "viem";
import type { DepositAuthorization } from "../chain/authorization.ts";
import type { Block } from "../chain/blocks.ts";
import { explain } from "../chain/errors.ts";
import { calldata } from "../chain/escrow.ts";
import { failsInEvm, readObstacles, walletAccepts } from "../chain/obstacles.ts";
import {
  admitRelay,
  authorizationUsed,
  isRepeatRelay,
  RELAY_GAS,
  relayCall,
  type RelayFacts,
  type RelayRequest,
  screenRelay,
} from "../games/relay.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import type { Game } from "../protocol/documents.ts";
import { Problem } from "../protocol/problems.ts";
import { recoverSigner } from "../protocol/signatures.ts";
import { type Cursor, escrowState } from "../store/cursor.ts";
import { readFacts } from "../store/facts.ts";
import { countRelaysSince, insertRelay, readRelays } from "../store/relays.ts";
import type { Db } from "../store/store.ts";
import { authorizationFor, timeOf } from "./authorization.ts";
import type { Service } from "./context.ts";
import { catchUp, withIndex } from "./freshness.ts";
import { getGame, readGame } from "./games.ts";
import { requireOperator } from "./take-message.ts";

const DAY_MS = 24 * 3_600_000;
/** Well over the cap, so that a costly signature can be told from a wrong one. */
const SIMULATION_GAS = toHex(4 * RELAY_GAS);

/** Simulates a deposit and stores it. When this resolves, it is on disk; when it throws, nothing has changed. */
export async function takeDeposit(service: Service, given: RelayRequest): Promise<{ repeat: boolean; game: Game }> {
  const { relay: caps } = service;
  const { gameId, wallet } = given;
  if (!caps) throw new Problem("relay_off", "This oracle does not relay deposits.");
  if (!service.operator) throw new Problem("read_only", "This oracle has no operator key, so it cannot relay.");

  await catchUp(service, Date.now());
  const { facts, cursor } = await withIndex(service, "read", async (db, cursor) => ({
    facts: await readRelayFacts(db, cursor, gameId),
    cursor,
  }));
  const authorization = await authorizationFor(service, facts.game, given);
  const digest = hashTypedData(authorization);
  const recovered = await recoverSigner(digest, given.signature);
  const request = recovered?.signer === wallet ? { ...given, signature: recovered.signature } : given;
  if (isRepeatRelay(facts, request)) return { repeat: true, game: await getGame(service, gameId) };

  requireOperator(service, cursor);
  screenRelay(facts, request, caps, timeOf(facts.game));
  await simulate(service, { request, authorization, digest, signer: recovered?.signer ?? null }, cursor.head);

  const taken = await withIndex(service, "write", async (db, cursor) => {
    const facts = await readRelayFacts(db, cursor, gameId);
    const repeat = isRepeatRelay(facts, request);
    if (!repeat) {
      requireOperator(service, cursor);
      admitRelay(facts, request, caps, timeOf(facts.game));
      await insertRelay(db, request);
    }
    return { repeat, game: await readGame(service, db, cursor, gameId) };
  });
  if (!taken.repeat) {
    service.log.info({ gameId: String(gameId), wallet }, "accepted a deposit to relay");
    service.onMessage();
  }
  return taken;
}

async function readRelayFacts(db: Db, cursor: Cursor, gameId: bigint): Promise<RelayFacts> {
  return {
    game: await readFacts(db, gameId, escrowState(cursor)),
    relays: await readRelays(db, gameId),
    today: await countRelaysSince(db, Date.now() - DAY_MS),
  };
}

interface Candidate {
  request: RelayRequest;
  authorization: DepositAuthorization;
  digest: Hex;
  /** The key that the signature recovers to, if any. */
  signer: Address | null;
}

/** Throws the reason why the deposit would fail at `head`, if it would. */
async function simulate(service: Service, candidate: Candidate, head: Block): Promise<void> {
  const data = calldata(relayCall(candidate.request));
  const call = { from: service.operator, to: service.deployment.escrow, data, gas: SIMULATION_GAS };
  const gas = await service.chain.client
    .request({ method: "eth_estimateGas", params: [call, toHex(head.number)] })
    .then(Number, async (error: unknown) => {
      if (!failsInEvm(error)) throw error;
      throw (
        (await signatureProblem(service, candidate)) ??
        (await tokenProblem(service, candidate, head)) ??
        new Problem("relay_failed", `The deposit fails in simulation. ${explain(error)}`)
      );
    });
  if (gas > RELAY_GAS) {
    throw new Problem("relay_too_costly", `The deposit needs ${gas} gas, and the relay pays for ${RELAY_GAS} at most.`);
  }
}

async function signatureProblem({ chain }: Service, candidate: Candidate): Promise<Problem | undefined> {
  const { request, authorization, digest, signer } = candidate;
  const { wallet, signature } = request;
  const { domain } = authorization;
  const hasCode = Boolean(await chain.client.getCode({ address: wallet }));
  if (hasCode ? await walletAccepts(chain, authorization, { digest, signature }, SIMULATION_GAS) : signer === wallet) {
    return undefined;
  }
  const finding = hasCode
    ? `is not accepted by the code at ${wallet} (ERC-1271)`
    : `recovers to ${signer ?? "no address"}, not to ${wallet}`;
  const detail = `In the token's domain ${domain.name} version ${domain.version}, chain ${domain.chainId}, contract ${domain.verifyingContract}, the signature of this ReceiveWithAuthorization ${finding}.`;
  return new Problem("bad_signature", detail, { recovered: signer, domain });
}

async function tokenProblem({ chain }: Service, candidate: Candidate, head: Block): Promise<Problem | undefined> {
  const { wallet } = candidate.request;
  const buyIn = candidate.authorization.message.value;
  const { paused, frozen, used, balance } = await readObstacles(chain, candidate.authorization, head.hash);
  if (used) return authorizationUsed(candidate.request);
  if (paused) return new Problem("token_paused", "USDC is paused, so nothing can be transferred.");
  if (frozen) {
    const whose = frozen === wallet ? "wallet" : "escrow";
    return new Problem("wallet_frozen", `USDC's issuer has frozen the ${whose} ${frozen}.`, { wallets: [frozen] });
  }
  if (balance < buyIn) {
    const detail = `${wallet} holds ${formatUsdc(balance)}, and the buy-in is ${formatUsdc(buyIn)}.`;
    return new Problem("insufficient_balance", detail);
  }
  return undefined;
}
