// The oracle pins its reads to a block by that block's hash (EIP-1898), so that a node on another fork cannot answer.
// Not every provider takes a hash there.
import { type Address, type Hex, keccak256 } from "viem";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { chainErrorOf, explain } from "../rpc/errors.ts";
import { post } from "../rpc/provider.ts";
import { readActivity } from "./contract.ts";

/** What is wrong with how one provider takes a block's hash, as the rest of a sentence. `chain` has only its `url`. */
export async function pinningFault(
  chain: Chain,
  url: string,
  address: Address,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { client } = chain;
  const readAt = (blockHash?: Hex): Promise<unknown> =>
    Promise.all([readActivity({ client, address }, blockHash), client.getTransactionCount({ address, blockHash })]);

  const { hash } = await readBlock(chain, "latest");
  try {
    await readAt(hash);
  } catch (error) {
    // Some gateways refuse with an HTTP error page. It is the hash that they refuse if the same reads work without.
    if (!["refused", "unavailable"].includes(chainErrorOf(error)?.fault ?? "")) throw error;
    await readAt();
    return `refuses a call at a block's hash (EIP-1898): ${explain(error)}`;
  }

  const atNoBlock = { method: "eth_getTransactionCount", params: [address, { blockHash: keccak256(hash) }] };
  const isIgnored = await post(url, atNoBlock, { signal }).then(
    () => true,
    () => false,
  );
  return isIgnored ? "ignores the block's hash in a call (EIP-1898), and answers as of another block" : undefined;
}
