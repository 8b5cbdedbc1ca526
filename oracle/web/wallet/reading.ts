// Reading the chain through a wallet. MetaMask differs from a node in two ways:
// - It names a block only by a string, and fails on EIP-1898's `{ blockHash }`.
// - Its "latest" is a block that it looks for every 20 s. On Base, that can be a hundred blocks ago.
// So each read names its block by number.
import { type Hex, withRetry } from "viem";
import { ChainError, chainErrorOf } from "../../rpc/errors.ts";
import type { Network } from "../../rpc/networks.ts";
import type { RpcRequest } from "../../rpc/provider.ts";

type Ask = (call: RpcRequest) => Promise<unknown>;

/** Which of a method's parameters names its block. */
const BLOCK_PARAMETER: Record<string, number | undefined> = {
  eth_getBlockByNumber: 0,
  eth_call: 1,
  eth_getBalance: 1,
  eth_getCode: 1,
  eth_getTransactionCount: 1,
  eth_getStorageAt: 2,
};

/** How often a read is tried again, a block apart. The node that named a block may not be the one that is asked next. */
const RETRIES = 10;

interface Head {
  number: Hex;
  /** Whether the wallet's own "latest" is older. */
  isAhead: boolean;
}

export function withFreshBlocks(ask: Ask, { blockMs }: Network): Ask {
  async function numberOf(method: string, block: string): Promise<Hex> {
    const found = (await ask({ method, params: [block, false] })) as { number: Hex } | null;
    if (!found) throw new ChainError("behind", `Your wallet's node does not have block ${block} yet.`);
    return found.number;
  }

  /** MetaMask neither caches nor rewrites eth_feeHistory. A wallet that will not answer it is taken at its word. */
  async function readHead(): Promise<Head> {
    const [latest, history] = await Promise.all([
      numberOf("eth_getBlockByNumber", "latest"),
      ask({ method: "eth_feeHistory", params: ["0x1", "latest", []] }).catch(() => undefined),
    ]);
    const newest = (history as { oldestBlock?: Hex } | undefined)?.oldestBlock ?? latest;
    const isAhead = Number(newest) > Number(latest);
    return { number: isAhead ? newest : latest, isAhead };
  }

  let reading: Promise<Head> | undefined;
  /** Reads that are made together share one look. */
  const head = (): Promise<Head> => (reading ??= readHead().finally(() => (reading = undefined)));

  async function nameOf(block: unknown = "latest"): Promise<unknown> {
    const { blockHash } = Object(block) as { blockHash?: Hex };
    if (blockHash) return numberOf("eth_getBlockByHash", blockHash);
    if (block !== "latest") return block;
    // At a number that it has seen, MetaMask takes a revert for lag, retries it for 10 s, and then drops its reason.
    const { number, isAhead } = await head();
    return isAhead ? number : "latest";
  }

  async function read(call: RpcRequest): Promise<unknown> {
    const { method, params } = call;
    if (method === "eth_blockNumber") return (await head()).number;
    const place = BLOCK_PARAMETER[method];
    if (place === undefined) return ask(call);
    const named = [...(params as unknown[])];
    named[place] = await nameOf(named[place]);
    return ask({ method, params: named });
  }

  return (call) =>
    withRetry(() => read(call), {
      retryCount: RETRIES,
      delay: blockMs,
      shouldRetry: ({ error }) => chainErrorOf(error)?.fault === "behind",
    });
}
