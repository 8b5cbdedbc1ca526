// Getting money out at the operator's cost. The oracle carries the signature, and the chain is believed about the outcome.
import type { Address, Hex } from "viem";
import * as z from "zod";
import type { Link } from "../../escrow/contract.ts";
import type { EscrowEvent } from "../../games/ledger.ts";
import { claimAnswerSchema, GAME_STATUSES, gameSchema } from "../../protocol/documents.ts";
import { claimSchema, withdrawalSchema } from "../../protocol/exits.ts";
import { sleep } from "../../protocol/time.ts";
import { type Deployment, typedData } from "../../protocol/typed-data.ts";
import { createOracleClient } from "../oracle.ts";
import { type OracleClientOptions, request } from "../request.ts";
import { findEvent } from "./find-event.ts";
import type { OfferPins } from "./offer.ts";
import type { PlayerWallet } from "./wallet.ts";

const PATIENCE_MS = 120_000;
const CLAIM_SECONDS = 600;
const PAST_LOCKING = GAME_STATUSES.filter((status) => status !== "opening" && status !== "locking");

const deploymentOf = ({ chain, escrow }: OfferPins): Deployment => ({ chainId: chain.network.chainId, escrow });

/** Asks for a deposit back. `awaitPayment` then waits for it. */
export async function requestRefund(
  pins: OfferPins,
  wallet: PlayerWallet,
  gameId: bigint,
  oracle: OracleClientOptions,
): Promise<void> {
  const depositTransaction = await findDepositTransaction(oracle, wallet.address, gameId);
  if (!depositTransaction) return;
  const message = { gameId, wallet: wallet.address, depositTransaction };
  const signature = await wallet.signTypedData(typedData(deploymentOf(pins), { type: "Withdrawal", message }));
  const body = { message: z.encode(withdrawalSchema, message), signature };
  await request(oracle, `/v1/games/${gameId}/withdrawals`, gameSchema, body);
}

/** Undefined where no request is needed: the deposit is on its way back, or will be, since its game is not open. */
async function findDepositTransaction(
  oracle: OracleClientOptions,
  wallet: Address,
  gameId: bigint,
): Promise<Hex | undefined> {
  const client = createOracleClient(oracle);
  // A lock can fail, and leave the game open again.
  const { status, seats } = await client.waitFor(gameId, PAST_LOCKING);
  if (status === "locked" && seats.some((seat) => seat.wallet === wallet))
    throw new Error(`Game ${gameId} has just been locked, with a seat for ${wallet}.`);

  const { ok, reason, deposits, detail } = await client.verdict(wallet, { gameId });
  if (ok) return deposits[0]?.transactionHash;
  if (reason === "refunded" || status !== "open") return undefined;
  throw new Error(`${detail} Nothing was asked for, so try again.`);
}

/** Asks for the wallet's credit. `awaitPayment` then waits for it. */
export async function requestClaim(pins: OfferPins, wallet: PlayerWallet, oracle: OracleClientOptions): Promise<void> {
  const message = { wallet: wallet.address, validBefore: BigInt(Math.floor(Date.now() / 1000) + CLAIM_SECONDS) };
  const signature = await wallet.signTypedData(typedData(deploymentOf(pins), { type: "Claim", message }));
  await request(oracle, "/v1/claims", claimAnswerSchema, { message: z.encode(claimSchema, message), signature });
}

/** Resolves with the transaction, after the call `floor`, that refunds the wallet in a game, or else pays its credit. */
export async function awaitPayment(pins: OfferPins, floor: Link, wallet: Address, gameId: bigint | null): Promise<Hex> {
  const isPayment = (event: EscrowEvent): boolean =>
    gameId === null
      ? event.name === "Claimed" && event.account === wallet
      : event.name === "Refunded" && event.gameId === gameId && event.wallet === wallet;

  for (const startedAt = Date.now(); ;) {
    const found = await findEvent(pins, floor, isPayment);
    if (found) return found.transactionHash;
    const waited = Date.now() - startedAt;
    if (waited > PATIENCE_MS)
      throw new Error(
        "The oracle has not sent it in two minutes, and may yet. A transaction of your own works at once.",
      );
    await sleep(Math.min(2 * pins.chain.network.blockMs + waited / 2, 5_000));
  }
}
