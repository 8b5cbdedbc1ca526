// How a wallet pays a buy-in: by a signature that the oracle relays, or by two transactions of its own.
import { depositAuthorization, escrowAbi, oracleHeadersOf } from "island-escrow";
import { type Address, encodeFunctionData, erc20Abi, type Hex } from "viem";
import { forWallets, type WalletTypedData } from "../game/signature.ts";
import type { Game } from "../game/state.ts";
import type { Context } from "../service/context.ts";
import { CHALLENGE_MS } from "./challenges.ts";
import { ApiError } from "./errors.ts";

const ORACLE_MS = 10_000;

interface Refusal {
  code: string;
  detail: string;
}

/** Gives the oracle's refusal, if it has one. Nothing else in its answer is believed. */
async function askOracle({ oracleAccess }: Context, path: string, body?: object): Promise<Refusal | undefined> {
  const headers = { ...oracleHeadersOf(oracleAccess), "content-type": "application/json" };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${oracleAccess.url}/v1/games/${path}`, {
    ...post,
    headers,
    signal: AbortSignal.timeout(ORACLE_MS),
  });
  if (response.status >= 429) throw new Error(`The oracle answered HTTP ${response.status}.`);
  const answer = (await response.json()) as Refusal;
  return response.ok ? undefined : answer;
}

/**
 * Null where the oracle relays no deposit of this wallet's for this game.
 * The message is built here, since an oracle that chose it could have a player sign all their USDC away.
 */
export async function prepareRelay(
  context: Context,
  gameId: bigint,
  wallet: Address,
): Promise<{ validBefore: string; typedData: WalletTypedData } | null> {
  const { oracle, store, chain, token, clock } = context;
  if (!(await oracle.status()).relay) return null;
  const validBefore = BigInt(Math.floor((clock.now() + CHALLENGE_MS) / 1000));
  if (await askOracle(context, `${gameId}/authorization?wallet=${wallet}&validBefore=${validBefore}`)) return null;

  const { escrow } = oracle.deployment;
  const { buyIn } = (store.game(gameId) as Game).terms;
  const authorization = await depositAuthorization(chain, { escrow, token, gameId, wallet, buyIn, validBefore });
  return { validBefore: String(validBefore), typedData: forWallets(authorization) };
}

export async function relay(
  context: Context,
  gameId: bigint,
  deposit: { wallet: Address; validBefore: bigint; signature: Hex },
): Promise<void> {
  const refusal = await askOracle(context, `${gameId}/deposits`, {
    ...deposit,
    validBefore: String(deposit.validBefore),
  });
  // An earlier signature's deposit is there, or on its way. So the player must not be told to pay.
  if (!refusal || refusal.code === "already_deposited") return;
  const next = "Put that right, or pay with the transactions that prepare_join gives. Then join again.";
  throw new ApiError("deposit_refused", `The oracle will not relay the deposit. ${refusal.detail}`, next);
}

export function depositCalls(token: Address, escrow: Address, { id, terms }: Game): { to: Address; data: Hex }[] {
  return [
    { to: token, data: encodeFunctionData({ abi: erc20Abi, functionName: "approve", args: [escrow, terms.buyIn] }) },
    { to: escrow, data: encodeFunctionData({ abi: escrowAbi, functionName: "deposit", args: [id] }) },
  ];
}
