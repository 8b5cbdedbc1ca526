// Searches of the chain that take few calls however long it is, and ask for no more logs than any provider gives.
import { readBlock } from "./blocks.ts";
import type { Chain } from "./connection.ts";

/** The narrowest range that a known provider allows. It is also one second of Base. */
const BLOCKS_AT_ONCE = 5;

export interface Blocks {
  fromBlock: bigint;
  toBlock: bigint;
}

/**
 * The number at which `holds` becomes true for good, or `last + 1` if it never does. It strides back from `last`, since
 * what is sought is mostly recent.
 */
export async function firstWhere(last: bigint, holds: (probe: bigint) => Promise<boolean>): Promise<bigint> {
  let [before, from] = [-1n, last + 1n];
  for (let stride = 1n; from - before > 1n; stride *= 8n) {
    const middle = (before + from) / 2n;
    const probe = from - stride > middle ? from - stride : middle;
    if (await holds(probe)) from = probe;
    else before = probe;
  }
  return from;
}

/** Gives `read` the blocks stamped `second`, a few at a time, until it finds something. */
export async function searchSecond<Found>(
  chain: Chain,
  second: number,
  read: (blocks: Blocks) => Promise<Found | undefined>,
): Promise<Found | undefined> {
  /** An empty answer may be a lost log, so the next provider is asked at once. */
  function readElsewhere(blocks: Blocks): Promise<Found | undefined> {
    chain.failOver();
    return read(blocks);
  }

  const head = (await readBlock(chain, "latest")).number;
  const first = await firstWhere(
    BigInt(head),
    async (block) => (await readBlock(chain, Number(block))).timestamp >= second,
  );
  for (let from = Number(first); from <= head; from += BLOCKS_AT_ONCE) {
    const to = Math.min(from + BLOCKS_AT_ONCE - 1, head);
    const blocks = { fromBlock: BigInt(from), toBlock: BigInt(to) };
    const found = (await read(blocks)) ?? (await readElsewhere(blocks));
    if (found) return found;
    if ((await readBlock(chain, to)).timestamp > second) break;
  }
  return undefined;
}
