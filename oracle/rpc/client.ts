// viem's client, with only the actions that this package calls. The others would add a fifth to a page's weight.
import { type Chain as ViemChain, type Client, createClient, type PublicActions, type Transport } from "viem";
import {
  call,
  estimateFeesPerGas,
  estimateMaxPriorityFeePerGas,
  getBalance,
  getChainId,
  getCode,
  getGasPrice,
  getLogs,
  getTransactionCount,
  readContract,
  simulateContract,
  waitForTransactionReceipt,
} from "viem/actions";
import type { Network } from "./networks.ts";
import type { RpcRequest } from "./provider.ts";
import { Watermark } from "./watermark.ts";

const ACTIONS = {
  call,
  estimateFeesPerGas,
  estimateMaxPriorityFeePerGas,
  getBalance,
  getChainId,
  getCode,
  getGasPrice,
  getLogs,
  getTransactionCount,
  readContract,
  simulateContract,
  waitForTransactionReceipt,
};

type Action = (client: Client, options: never) => unknown;
type Actions = Pick<PublicActions<Transport, ViemChain, undefined>, keyof typeof ACTIONS>;

export type ChainClient = Client<Transport, ViemChain, undefined> &
  Actions & {
    /** For the next ten seconds, no read of the latest state is answered as of an earlier block than this. */
    readNoOlderThan(block: number): void;
  };

/** viem's own transports would retry again, cache, and put the URL back into the errors. */
export function transportOf(request: (body: RpcRequest) => Promise<unknown>): Transport {
  const config = { key: "island", name: "island", type: "island", request };
  return (() => ({ config, request })) as Transport;
}

function actionsOf(client: Client): Actions {
  const bound = Object.entries(ACTIONS).map(([name, action]) => [
    name,
    (options: never) => (action as Action)(client, options),
  ]);
  return Object.fromEntries(bound) as Actions;
}

export function clientOf({ chainId: id, name }: Network, transport: Transport): ChainClient {
  const nativeCurrency = { name: "Ether", symbol: "ETH", decimals: 18 };
  const chain: ViemChain = { id, name, nativeCurrency, rpcUrls: { default: { http: [] } } };
  const watermark = new Watermark();
  const { request: ask } = transport({ chain });
  const marked = transportOf((body) => watermark.request(body, ask));
  // With CCIP-Read on, a contract could make this process fetch a URL of its choice.
  const client = createClient({ chain, transport: marked, ccipRead: false, cacheTime: 0 });
  return client.extend(actionsOf).extend(() => ({ readNoOlderThan: (block: number) => watermark.raise(block) }));
}
