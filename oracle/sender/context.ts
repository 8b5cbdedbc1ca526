// What the sender's steps work with, and the signing that they share.
import type { Logger } from "pino";
import { type Address, keccak256 } from "viem";
import { calldata } from "../escrow/contract.ts";
import type { Call } from "../games/work.ts";
import type { Clock } from "../protocol/time.ts";
import type { Block } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import type { Store } from "../store/store.ts";
import type { Attempt, InFlight, TransactionRow } from "../store/transactions.ts";
import { type Fees, marketFees } from "./fees.ts";
import type { OperatorKey } from "./key.ts";

export interface SenderContext {
  chain: Chain;
  escrow: Address;
  store: Store;
  operator: OperatorKey;
  /** The most that is ever bid for a unit of gas, in wei. */
  maxFeePerGas: bigint;
  clock: Clock;
  log: Logger;
}

export async function readMarket({ chain, maxFeePerGas }: SenderContext, head: Block): Promise<Fees> {
  const tip = await chain.client.estimateMaxPriorityFeePerGas();
  return marketFees(BigInt(head.baseFee), tip, maxFeePerGas);
}

/** Binds a nonce to a call, and signs the first attempt at it. */
export async function signCall(
  context: SenderContext,
  call: Call,
  { nonce, gas }: Pick<TransactionRow, "nonce" | "gas">,
  fees: Fees,
  head: Block,
): Promise<InFlight> {
  const transaction = {
    sender: context.operator.address,
    nonce,
    kind: call.kind,
    gameId: call.gameId?.toString() ?? null,
    cause: call.cause,
    data: calldata(call),
    gas,
    createdAt: context.clock.now(),
  };
  return { ...transaction, attempts: [await signAttempt(context, transaction, 0, fees, head)] };
}

/**
 * Signing can be slow, so it comes before the write lock is taken. That is safe because bytes are broadcast only from
 * the database: an attempt that turns out not to be wanted is never stored, and so never leaves this process.
 */
export async function signAttempt(
  { chain, escrow, operator, clock }: SenderContext,
  { sender, nonce, data, gas }: TransactionRow,
  ordinal: number,
  fees: Fees,
  head: Block,
): Promise<Attempt> {
  const { chainId } = chain.network;
  const raw = await operator.sign({ type: "eip1559", chainId, to: escrow, data, gas: BigInt(gas), nonce, ...fees });
  return {
    hash: keccak256(raw),
    sender,
    nonce,
    ordinal,
    raw,
    maxFeePerGas: String(fees.maxFeePerGas),
    maxPriorityFeePerGas: String(fees.maxPriorityFeePerGas),
    signedAtBlock: head.number,
    signedAt: clock.now(),
  };
}
