// Mined transactions and their receipts. Providers prune old state and cap log searches, but they keep these.
import type { Hex, RpcTransaction, RpcTransactionReceipt } from "viem";
import type { Creation } from "../chain/bytecode.ts";
import { ChainError } from "../chain/errors.ts";
import type { Chain } from "../chain/rpc.ts";
import { sleep } from "../protocol/time.ts";

const TRIES = 4;
const AT_ONCE = 8;

export class UnknownTransaction extends ChainError {
  constructor(hash: Hex) {
    super("behind", `Transaction ${hash} is not on this chain, or the RPC has dropped it or not seen it yet.`);
  }
}

/** Behind one URL are many nodes, and one that lags answers null. */
async function insist<Answer>(chain: Chain, hash: Hex, ask: () => Promise<Answer | null>): Promise<Answer> {
  for (let tries = 1; ; tries++) {
    const answer = await ask();
    if (answer) return answer;
    if (tries === TRIES) throw new UnknownTransaction(hash);
    chain.failOver();
    await sleep(tries * chain.network.blockMs);
  }
}

export async function readTransaction(chain: Chain, hash: Hex): Promise<Creation> {
  const { from, to, nonce, input } = await insist<RpcTransaction>(chain, hash, () =>
    chain.client.request({ method: "eth_getTransactionByHash", params: [hash] }),
  );
  return { hash, from, to, nonce: Number(nonce), input };
}

export function readTransactionReceipt(chain: Chain, hash: Hex): Promise<RpcTransactionReceipt> {
  return insist(chain, hash, () => chain.client.request({ method: "eth_getTransactionReceipt", params: [hash] }));
}

/** Maps a few items at a time, in order, to stay under a provider's rate limit. */
export async function inBatches<Item, Value>(
  items: Item[],
  read: (item: Item) => Promise<Value>,
  onProgress?: (done: number, total: number) => void,
): Promise<Value[]> {
  const values: Value[] = [];
  for (let i = 0; i < items.length; i += AT_ONCE) {
    values.push(...(await Promise.all(items.slice(i, i + AT_ONCE).map(read))));
    onProgress?.(values.length, items.length);
  }
  return values;
}
