// Finds transactions that left no event, as a reverted call does. No standard method looks one up by its nonce.
// A node with old state says how many nonces were spent by any block, so bisection finds the block in a few calls.
// Any other node can only be asked for whole blocks, of which Base has 432,000 a day, so only the likeliest are read.
import { isAddressEqual, type RpcTransaction, toHex } from "viem";
import type { Chain } from "../rpc/connection.ts";
import { ChainError, chainErrorOf } from "../rpc/errors.ts";
import type { Gap, Moment } from "./gaps.ts";

const BLOCKS_PER_GAP = 600;
const CALLS_PER_REPORT = 5_000;

export type OnFound = (transaction: RpcTransaction, moment: Moment) => Promise<void>;

export class Search {
  readonly #chain: Chain;
  readonly #onFound: OnFound;
  #calls = 0;
  /** The node has refused the state of this block. A refusal is slow, so no earlier one is asked for. */
  #prunedThrough = -1;

  constructor(chain: Chain, onFound: OnFound) {
    this.#chain = chain;
    this.#onFound = onFound;
  }

  /** Returns whether the gap's blocks are sure to hold no more. `eventBlocks` are those with the escrow's events. */
  async through(gap: Gap, eventBlocks: number[]): Promise<boolean> {
    const [first, last] = [gap.from.blockNumber, gap.to.blockNumber];
    const found = new Set<number>();
    const wanted = gap.lastNonce - gap.firstNonce + 1;

    const located = await this.#locate(gap);
    for (const block of located ?? []) await this.#read(gap, block, found);
    if (located && gap.cut) return true;

    const likeliest = likeliestBlocks(first, last, eventBlocks);
    for (const block of likeliest) if (found.size < wanted) await this.#read(gap, block, found);
    return found.size === wanted || likeliest.length === last - first + 1;
  }

  /** The blocks in which the gap's nonces were spent, or undefined where the node lacks the state. */
  async #locate({ wallet: address, firstNonce, lastNonce, from, to }: Gap): Promise<number[] | undefined> {
    const before = Math.max(from.blockNumber - 1, 0);
    if (before <= this.#prunedThrough) return undefined;

    const spentBy = async (block: number): Promise<{ block: number; spent: number }> => {
      this.#countCall();
      const count = await this.#chain.client.getTransactionCount({ address, blockNumber: BigInt(block) });
      // By the gap's end the key has been used, so this is a node that takes pruned state for an empty account.
      if (count === 0 && block === to.blockNumber) throw new ChainError("refused", "The node lacks the state.");
      return { block, spent: Math.min(Math.max(count, firstNonce), lastNonce + 1) };
    };
    type Reading = Awaited<ReturnType<typeof spentBy>>;
    async function bisect(low: Reading, high: Reading): Promise<number[]> {
      if (low.spent >= high.spent) return [];
      if (high.block - low.block <= 1) return [high.block];
      const middle = await spentBy(Math.floor((low.block + high.block) / 2));
      return [...(await bisect(low, middle)), ...(await bisect(middle, high))];
    }

    try {
      return await bisect(await spentBy(before), await spentBy(to.blockNumber));
    } catch (error) {
      if (!chainErrorOf(error)) throw error;
      this.#prunedThrough = before;
      return undefined;
    }
  }

  async #read({ wallet, firstNonce, lastNonce }: Gap, blockNumber: number, found: Set<number>): Promise<void> {
    this.#countCall();
    const block = await this.#chain.client.request({
      method: "eth_getBlockByNumber",
      params: [toHex(blockNumber), true],
    });
    if (!block) throw new ChainError("behind", `The node does not have block ${blockNumber}.`);
    for (const transaction of block.transactions as RpcTransaction[]) {
      const nonce = Number(transaction.nonce);
      if (!isAddressEqual(transaction.from, wallet) || nonce < firstNonce || nonce > lastNonce) continue;
      await this.#onFound(transaction, { blockNumber, timestamp: Number(block.timestamp) });
      found.add(nonce);
    }
  }

  #countCall(): void {
    if (++this.#calls <= CALLS_PER_REPORT) return;
    throw new ChainError("refused", `A report searches with at most ${CALLS_PER_REPORT} calls. Try a shorter period.`);
  }
}

/**
 * A call reverts when another lands between its simulation and its block, and the sender's next call follows soon.
 * So the likeliest blocks are those just after an event or the gap's start, and those just before its end.
 */
function likeliestBlocks(first: number, last: number, eventBlocks: number[]): number[] {
  const limit = Math.min(BLOCKS_PER_GAP, last - first + 1);
  const blocks = new Set<number>();
  for (let distance = 0; blocks.size < limit; distance++) {
    const ring = [last - distance, ...[first, ...eventBlocks].map((block) => block + distance)];
    for (const block of ring) if (first <= block && block <= last) blocks.add(block);
  }
  return [...blocks].slice(0, limit);
}
