// What the sender's steps work with, and the reading and signing that they share.
import type { Logger } from "pino";
import { type Address, keccak256 } from "viem";
import { calldata } from "../escrow/contract.ts";
import type { Clock } from "../protocol/time.ts";
import type { Block } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import type { Store } from "../store/store.ts";
import type { Attempt, InFlight } from "../store/transactions.ts";
import type { Bid, Fees } from "./fees.ts";
import type { OperatorKey } from "./key.ts";
import type { Estimate, Purse } from "./quotes.ts";

export interface SenderContext {
  chain: Chain;
  escrow: Address;
  store: Store;
  ruleSets: readonly RuleSet[];
  operator: OperatorKey;
  /** The most that is ever bid for a unit of gas, in wei. */
  maxFeePerGas: bigint;
  /** The most transactions that may wait to be mined. */
  maxInFlight: number;
  clock: Clock;
  log: Logger;
}

/** A lagging node's answer does no harm here: the count only ever raises a nonce. */
export async function readPurse({ chain: { client }, operator: { address } }: SenderContext): Promise<Purse> {
  const [noncesSpent, balance, tip] = await Promise.all([
    client.getTransactionCount({ address }),
    client.getBalance({ address }),
    client.estimateMaxPriorityFeePerGas(),
  ]);
  return { noncesSpent, balance, tip };
}

/** Binds consecutive nonces to calls, and signs the first attempt at each. */
export function signCalls(
  context: SenderContext,
  estimates: Estimate[],
  firstNonce: number,
  fees: Fees,
  head: Block,
): Promise<InFlight[]> {
  const transactions = estimates.map(({ call, gas }, i) => ({
    sender: context.operator.address,
    nonce: firstNonce + i,
    kind: call.kind,
    gameId: call.gameId?.toString() ?? null,
    cause: call.cause,
    data: calldata(call),
    gas,
    createdAt: context.clock.now(),
    attempts: [],
  }));
  const bids = transactions.map((transaction) => ({ transaction, fees }));
  return signAttempts(context, bids, head);
}

/**
 * Returns the transactions with one more attempt each, up to the first that the key fails to sign.
 *
 * Signing can be slow, so it comes before the write lock is taken. That is safe because bytes are broadcast only once
 * they are stored: an attempt that turns out not to be wanted never leaves this process.
 */
export async function signAttempts(
  { chain, escrow, operator, clock }: SenderContext,
  bids: Bid[],
  head: Block,
): Promise<InFlight[]> {
  const common = { type: "eip1559", chainId: chain.network.chainId, to: escrow } as const;
  const unsigned = bids.map(({ transaction: { nonce, data, gas }, fees }) => ({
    ...common,
    ...fees,
    nonce,
    data,
    gas: BigInt(gas),
  }));

  return (await operator.sign(unsigned)).map((raw, i) => {
    const { transaction, fees } = bids[i] as Bid;
    const { sender, nonce, attempts } = transaction;
    const attempt: Attempt = {
      hash: keccak256(raw),
      sender,
      nonce,
      ordinal: attempts.length,
      raw,
      maxFeePerGas: String(fees.maxFeePerGas),
      maxPriorityFeePerGas: String(fees.maxPriorityFeePerGas),
      signedAtBlock: head.number,
      signedAt: clock.now(),
    };
    return { ...transaction, attempts: [...attempts, attempt] };
  });
}
