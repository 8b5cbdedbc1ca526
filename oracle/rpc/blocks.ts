import { type Hex, toHex } from "viem";
import type { Chain } from "./connection.ts";
import { ChainError } from "./errors.ts";
import { askUntilFound } from "./lag.ts";

export interface Block {
  number: number;
  hash: Hex;
  timestamp: number;
  /** In wei, as the node gave it. */
  baseFee: Hex;
}

/** A block's header, or null where the node does not have it. Never cached. */
export async function findBlock(
  { client }: Chain,
  which: number | "latest" | "safe" | "finalized",
): Promise<Block | null> {
  const block = await client.request({
    method: "eth_getBlockByNumber",
    params: [typeof which === "number" ? toHex(which) : which, false],
  });
  if (!block?.hash) return null;
  return {
    number: Number(block.number),
    hash: block.hash,
    timestamp: Number(block.timestamp),
    baseFee: block.baseFeePerGas ?? "0x0",
  };
}

/** The header of a block that is known to exist. Behind one URL are many nodes, so a null is asked again. */
export async function readBlock(chain: Chain, which: number | "latest"): Promise<Block> {
  const block = await askUntilFound(() => findBlock(chain, which), { tries: 3 });
  if (block) return block;
  throw new ChainError("behind", `The node does not have block ${which} yet.`);
}

/** Begins a run of reads that a decision hangs on. None of them then sees less than the head does now. */
export async function readNoOlderThanHead(chain: Chain): Promise<void> {
  chain.client.readNoOlderThan((await readBlock(chain, "latest")).number);
}
