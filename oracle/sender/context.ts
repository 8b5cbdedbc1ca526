import type { Logger } from "pino";
import { type Address, keccak256, type LocalAccount } from "viem";
import type { Block } from "../chain/blocks.ts";
import { calldata } from "../chain/escrow.ts";
import type { Chain } from "../chain/rpc.ts";
import type { Failure, GameFacts } from "../games/facts.ts";
import type { Call } from "../games/work.ts";
import { insertFailure } from "../store/facts.ts";
import type { Db, Store } from "../store/store.ts";
import { insertAttempt, insertTransaction, type TransactionRow } from "../store/transactions.ts";
import { type Fees, marketFees } from "./fees.ts";

export interface SenderContext {
  chain: Chain;
  escrow: Address;
  store: Store;
  operator: LocalAccount;
  /** The most that is ever bid for a unit of gas, in wei. */
  maxFeePerGas: bigint;
  log: Logger;
}

export async function readMarket({ chain, maxFeePerGas }: SenderContext, head: Block): Promise<Fees> {
  const tip = await chain.client.request({ method: "eth_maxPriorityFeePerGas" });
  return marketFees(BigInt(head.baseFee), BigInt(tip), maxFeePerGas);
}

/** Binds a nonce to a call, and signs the first attempt at it. */
export async function signCall(
  context: SenderContext,
  db: Db,
  call: Call,
  { nonce, gas }: Pick<TransactionRow, "nonce" | "gas">,
  fees: Fees,
  head: Block,
): Promise<TransactionRow> {
  const transaction = {
    sender: context.operator.address,
    nonce,
    kind: call.kind,
    gameId: call.gameId?.toString() ?? null,
    cause: call.cause,
    data: calldata(call),
    gas,
    createdAt: Date.now(),
  };
  await insertTransaction(db, transaction);
  await signAttempt(context, db, transaction, 0, fees, head);
  return transaction;
}

/** Signs an attempt and stores it. Bytes are broadcast only from the database, so none can be sent and then forgotten. */
export async function signAttempt(
  { chain, escrow, operator }: SenderContext,
  db: Db,
  { sender, nonce, data, gas }: TransactionRow,
  ordinal: number,
  fees: Fees,
  head: Block,
): Promise<void> {
  const raw = await operator.signTransaction({
    type: "eip1559",
    chainId: chain.network.chainId,
    to: escrow,
    data,
    gas: BigInt(gas),
    nonce,
    ...fees,
  });
  await insertAttempt(db, {
    hash: keccak256(raw),
    sender,
    nonce,
    ordinal,
    raw,
    maxFeePerGas: String(fees.maxFeePerGas),
    maxPriorityFeePerGas: String(fees.maxPriorityFeePerGas),
    signedAtBlock: head.number,
    signedAt: Date.now(),
  });
}

/** Makes a failure the game's problem, unless it is that already. */
export async function recordFailure({ log }: SenderContext, db: Db, facts: GameFacts, failure: Failure): Promise<void> {
  if (facts.failures.findLast(({ cause }) => cause === failure.cause)?.code === failure.code) return;
  await insertFailure(db, facts.gameId, failure);
  log.warn({ gameId: String(facts.gameId), code: failure.code, detail: failure.detail }, "a call cannot be made");
}
