// Deposits that the operator sends for players: which it takes on, and which are due. They are kept apart from a
// game's facts, since they are one wallet's business and never change the game's status or its problem.
import { type Address, type Hex, size } from "viem";
import { Problem } from "../protocol/problems.ts";
import { unwrapSignature } from "../protocol/signatures.ts";
import { depositOf, type EscrowState, type Failure, type GameFacts, depositStateOf } from "./facts.ts";
import { statusOf } from "./status.ts";
import type { Call } from "./work.ts";

/** The most gas that one may use. A smart wallet's own code checks its signature, and burns what it likes. */
export const RELAY_GAS = 500_000;
/** Base charges for posting a transaction's bytes to L1, apart from its gas. A passkey's signature is under 1 KiB. */
export const RELAY_SIGNATURE_BYTES = 2_048;
/** Enough for a mishap or two. Every request counts here, since the cap shuts out nobody else. */
export const RELAYS_PER_WALLET = 3;
/** A deposit that fails or is taken back frees its place in the game. This keeps one game from spending the whole day. */
export const TRANSACTIONS_PER_PLACE = 4;

/** The seconds that an authorization must have left to be taken on, and to be sent. */
const SECONDS_TO_QUEUE = 10;
const SECONDS_TO_MINE = 2;

export interface RelayRequest {
  gameId: bigint;
  wallet: Address;
  validBefore: bigint;
  signature: Hex;
}

export interface Relay extends RelayRequest {
  /** `sent` once it has a transaction, and `failed` where that came to nothing. `dropped` never gets one. */
  state: "waiting" | "sent" | "failed" | "dropped";
}

export interface QueuedRelay extends Relay {
  buyIn: bigint;
}

export interface RelayCaps {
  perGame: number;
  perDay: number;
}

export interface RelayFacts {
  game: GameFacts;
  /** All that were taken on for this game. */
  relays: Relay[];
  /** Those of any game that have no transaction yet, and may still get one. */
  queue: QueuedRelay[];
  /** How many, for all games, got their transaction in the last 24 hours, with the withdrawals of that time. */
  sentToday: number;
}

/** Within a game, a wallet and a time limit are all that tells one authorization from another. */
export const relayCause = ({ wallet, validBefore }: RelayRequest): string => `deposit:${wallet}:${validBefore}`;

export function relayCall(request: RelayRequest): Call {
  const { gameId, wallet, validBefore, signature } = request;
  return {
    gameId,
    cause: relayCause(request),
    kind: "deposit",
    functionName: "depositWithAuthorization",
    args: [gameId, wallet, validBefore, signature],
  };
}

/** Whether the authorization would still be good by the time that it is mined. */
export const isTimely = ({ validBefore }: RelayRequest, { timestamp }: EscrowState): boolean =>
  validBefore > timestamp + SECONDS_TO_MINE;

/** A refunded deposit ends a relay too: the authorization may be older than the refund, and would undo it. */
export function isUnderWay(game: GameFacts, relay: Relay): boolean {
  return (
    (relay.state === "waiting" || relay.state === "sent") &&
    isTimely(relay, game.escrow) &&
    !depositOf(game, relay.wallet) &&
    statusOf(game) === "open"
  );
}

export function relaysDue(game: GameFacts, relays: Relay[]): Call[] {
  return relays.filter((relay) => relay.state === "waiting" && isUnderWay(game, relay)).map(relayCall);
}

/** Whether this very request was taken on, and is under way or has had its effect. One that failed is refused instead. */
export function isRepeatRelay({ game, relays }: RelayFacts, request: RelayRequest): boolean {
  const held = relays.find((relay) => relayCause(relay) === relayCause(request));
  if (!held || unwrapSignature(held.signature) !== request.signature) return false;
  return isUnderWay(game, held) || !!depositOf(game, held.wallet);
}

/** Throws unless the game would take a deposit from the wallet, with this time limit. `now` is in seconds. */
export function requireRoom(
  game: GameFacts,
  { wallet, validBefore }: Pick<RelayRequest, "wallet" | "validBefore">,
  now: number,
): void {
  const gameStatus = statusOf(game);
  if (gameStatus !== "open") {
    const detail = `Game ${game.gameId} is ${gameStatus}, and takes deposits only while it is open.`;
    throw new Problem("wrong_status", detail, { gameStatus });
  }
  const deposit = depositOf(game, wallet);
  const state = deposit && depositStateOf(game, deposit);
  if (state === "released") {
    const detail = `The referee has released the deposit of ${wallet} in game ${game.gameId}, and it is on its way back.`;
    throw new Problem("deposit_released", detail);
  }
  if (state === "withdrawn") throw new Problem("deposit_refunded", `${wallet} has withdrawn from game ${game.gameId}.`);
  if (state === "held") {
    throw new Problem("already_deposited", `${wallet} already holds a deposit in game ${game.gameId}.`);
  }
  if (validBefore <= now + SECONDS_TO_QUEUE) {
    throw new Problem(
      "authorization_expired",
      `validBefore is ${validBefore} and the time is ${now}. It must be more than ${SECONDS_TO_QUEUE} seconds ahead.`,
    );
  }
}

export const hasTransaction = ({ state }: Relay): boolean => state === "sent" || state === "failed";

export const capped = (cap: number, scope: string): Problem =>
  new Problem("relay_cap_reached", `The relay has reached its cap of ${cap} ${scope}.`);

const queuedIn = ({ game, queue }: RelayFacts): number => queue.filter(({ gameId }) => gameId === game.gameId).length;

/** The cap that leaves no room, if any. Against others, a request counts while it is queued, and then only if it is sent. */
export function capReached(facts: RelayFacts, { gameId, wallet }: RelayRequest, caps: RelayCaps): Problem | undefined {
  const { game, relays } = facts;
  const holdsPlace = ({ state, wallet }: Relay): boolean =>
    state === "sent" && depositOf(game, wallet)?.status !== "refunded";
  const own = relays.filter((relay) => relay.wallet === wallet).length;

  if (own >= RELAYS_PER_WALLET) return capped(RELAYS_PER_WALLET, "for one wallet in one game");
  if (relays.filter(holdsPlace).length + queuedIn(facts) >= caps.perGame)
    return capped(caps.perGame, `for game ${gameId}`);
  return capOnGas(facts, caps);
}

/** The caps on transactions, which deposits and withdrawals share. */
export function capOnGas(facts: RelayFacts, { perGame, perDay }: RelayCaps): Problem | undefined {
  const { game, relays, queue, sentToday } = facts;
  const transactionCap = TRANSACTIONS_PER_PLACE * perGame;
  if (relays.filter(hasTransaction).length + queuedIn(facts) + game.withdrawals.length >= transactionCap)
    return capped(transactionCap, `transactions for game ${game.gameId}, with those that failed or were taken back`);
  if (sentToday + queue.length >= perDay) return capped(perDay, "in 24 hours");
  return undefined;
}

/** The refusals that need no simulation, and so spare one. */
export function screenRelay(facts: RelayFacts, request: RelayRequest, caps: RelayCaps, now: number): void {
  const { game, relays } = facts;
  const { gameId, wallet } = request;
  requireRoom(game, request, now);
  const bytes = size(request.signature);
  if (bytes > RELAY_SIGNATURE_BYTES) {
    const detail = `The signature has ${bytes} bytes, and the relay pays for ${RELAY_SIGNATURE_BYTES} at most.`;
    throw new Problem("relay_too_costly", detail);
  }

  if (relays.some((relay) => relay.wallet === wallet && isUnderWay(game, relay))) {
    throw new Problem("already_deposited", `A deposit of ${wallet} for game ${gameId} is already on its way.`);
  }
  const cap = capReached(facts, request, caps);
  if (cap) throw cap;
}

/** Throws the problem that refuses a request whose simulation succeeded, if there is one. */
export function admitRelay(facts: RelayFacts, request: RelayRequest, caps: RelayCaps, now: number): void {
  const { gameId, wallet } = request;
  screenRelay(facts, request, caps, now);
  if (depositOf(facts.game, wallet)) {
    throw new Problem(
      "deposit_refunded",
      `${wallet} was refunded in game ${gameId}, and the relay cannot tell that this authorization was signed since.`,
    );
  }
  if (facts.relays.some((relay) => relayCause(relay) === relayCause(request))) {
    throw new Problem("relay_failed", "This authorization was taken on before and failed. None is tried twice.");
  }
}

/** Ends a queued request whose wallet has parted with the buy-in. */
export function emptiedFailure(relay: Relay): Failure {
  const { wallet } = relay;
  const detail = `The deposit of ${wallet} is not relayed. The wallet no longer holds the buy-in.`;
  return { cause: relayCause(relay), code: "relay_failed", detail, wallets: [wallet] };
}

export function authorizationUsed({ gameId, wallet }: Pick<RelayRequest, "gameId" | "wallet">): Problem {
  return new Problem("authorization_used", `${wallet} has used or cancelled its one authorization for game ${gameId}.`);
}
