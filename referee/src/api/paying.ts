// How a wallet pays a buy-in: by a signature that the oracle relays, or by two transactions of its own.
import { escrowAbi } from "island-escrow";
import { type Address, encodeFunctionData, erc20Abi, type Hex } from "viem";
import type { z } from "zod";
import type { Game } from "../game/state.ts";
import type { Context } from "../service/context.ts";
import { ApiError } from "./errors.ts";
import type { typedData } from "./fields.ts";

const ORACLE_MS = 10_000;

interface OracleAnswer {
  validBefore: string;
  typedData: z.input<typeof typedData>;
  /** Of a refusal. */
  detail?: string;
}

async function askOracle({ oracleUrl }: Context, path: string, body?: object): Promise<OracleAnswer> {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${oracleUrl}/v1/games/${path}`, { ...post, signal: AbortSignal.timeout(ORACLE_MS) });
  if (response.status >= 429) throw new Error(`The oracle answered HTTP ${response.status}.`);
  return (await response.json()) as OracleAnswer;
}

/** Null where the oracle relays no deposit of this wallet's for this game. */
export async function prepareRelay(context: Context, gameId: bigint, wallet: Address): Promise<OracleAnswer | null> {
  if (!(await context.oracle.status()).relay) return null;
  const { validBefore, typedData } = await askOracle(context, `${gameId}/authorization?wallet=${wallet}`);
  return typedData ? { validBefore, typedData } : null;
}

export async function relay(
  context: Context,
  gameId: bigint,
  deposit: { wallet: Address; validBefore: bigint; signature: Hex },
): Promise<void> {
  const { detail } = await askOracle(context, `${gameId}/deposits`, {
    ...deposit,
    validBefore: String(deposit.validBefore),
  });
  if (detail === undefined) return;
  const next = "Put that right, or pay with the transactions that prepare_join gives. Then join again.";
  throw new ApiError("deposit_refused", `The oracle will not relay the deposit. ${detail}`, next);
}

export function depositCalls(token: Address, escrow: Address, { id, terms }: Game): { to: Address; data: Hex }[] {
  return [
    { to: token, data: encodeFunctionData({ abi: erc20Abi, functionName: "approve", args: [escrow, terms.buyIn] }) },
    { to: escrow, data: encodeFunctionData({ abi: escrowAbi, functionName: "deposit", args: [id] }) },
  ];
}
