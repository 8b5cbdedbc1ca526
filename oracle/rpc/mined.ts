// Mined transactions and their receipts. Providers prune old state and cap log searches, but they keep these.
import { type Address, type Hex, type RpcTransaction, type RpcTransactionReceipt, toHex } from "viem";
import type { Chain } from "./connection.ts";
import { ChainError } from "./errors.ts";
import { askUntilFound } from "./lag.ts";

const TRIES = 4;

/** How many transactions to ask for side by side, so as to stay under a provider's rate limit. */
export const READS_AT_ONCE = 8;

export interface MinedTransaction {
  hash: Hex;
  from: Address;
  to: Address | null;
  nonce: number;
  input: Hex;
}

export class UnknownTransaction extends ChainError {
  constructor(hash: Hex) {
    super("behind", `Transaction ${hash} is not on this chain, or the RPC has dropped it or not seen it yet.`);
  }
}

/** Behind one URL are many nodes, and one that lags answers null. */
async function insist<Answer>(chain: Chain, hash: Hex, ask: () => Promise<Answer | null>): Promise<Answer> {
  const answer = await askUntilFound(ask, {
    tries: TRIES,
    pauseMs: (misses) => misses * chain.network.blockMs,
    beforeRetry: () => chain.failOver(),
  });
  if (answer) return answer;
  throw new UnknownTransaction(hash);
}

/** A node may drop old entries from its index of transactions. It keeps the blocks, so give `block` where it is known. */
export async function readTransaction(chain: Chain, hash: Hex, block?: number): Promise<MinedTransaction> {
  const { client } = chain;
  async function ask(): Promise<RpcTransaction | null> {
    if (block === undefined) return client.request({ method: "eth_getTransactionByHash", params: [hash] });
    const whole = await client.request({ method: "eth_getBlockByNumber", params: [toHex(block), true] });
    const transactions = (whole?.transactions ?? []) as RpcTransaction[];
    return transactions.find((transaction) => transaction.hash === hash) ?? null;
  }
  const { from, to, nonce, input } = await insist(chain, hash, ask);
  return { hash, from, to, nonce: Number(nonce), input };
}

export function readTransactionReceipt(chain: Chain, hash: Hex): Promise<RpcTransactionReceipt> {
  return insist(chain, hash, () => chain.client.request({ method: "eth_getTransactionReceipt", params: [hash] }));
}

/** The same where the node's index may have dropped it. A block's receipts come second, as wallets do not pass them on. */
export async function readOldReceipt(chain: Chain, hash: Hex, block?: number): Promise<RpcTransactionReceipt> {
  try {
    return await readTransactionReceipt(chain, hash);
  } catch (error) {
    if (!(error instanceof UnknownTransaction) || block === undefined) throw error;
    const receipts = await chain.client.request({ method: "eth_getBlockReceipts", params: [toHex(block)] });
    const receipt = receipts?.find(({ transactionHash }) => transactionHash === hash);
    if (!receipt) throw error;
    return receipt;
  }
}
