// The connection to the chain: one or more URLs, tried in turn, whose errors never name them.
import { type Chain as ViemChain, createPublicClient, type PublicClient, RpcRequestError, type Transport } from "viem";
import { getHttpRpcClient } from "viem/utils";
import { sleep } from "../protocol/time.ts";
import { ChainError, fromReply, fromTransport } from "./errors.ts";
import { type Network, networkOf, NETWORKS } from "./networks.ts";

export interface Chain {
  network: Network;
  client: PublicClient<Transport, ViemChain>;
  /**
   * Leaves the URL that was asked last. It is for a caller who finds that the answers, though well formed, are stale.
   * Many can find that of one answer, and together they move on by one URL.
   */
  failOver(): void;
}

export interface ConnectOptions {
  rpcUrls: string[];
  /** The network that the URLs must serve. Without it, they say which. */
  network?: Network["name"] | undefined;
  /** Ends every call in flight. */
  signal?: AbortSignal;
}

interface RpcRequest {
  method: string;
  params?: unknown;
}

const TIMEOUT_MS = 4_000;
const LOGS_TIMEOUT_MS = 10_000;
/** The pauses between rounds of all the URLs. */
const BACKOFF_MS = [50, 200, 500, 1_000];
/** For these, a refusal is an answer that the caller acts on. For the rest, it only means a bad node. */
const REFUSABLE = ["eth_getLogs", "eth_getBlockReceipts", "eth_estimateGas", "eth_sendRawTransaction"];

async function post(
  url: string,
  body: RpcRequest,
  signal?: AbortSignal,
  onResponse?: (response: Response) => void,
): Promise<unknown> {
  const timeout = body.method === "eth_getLogs" ? LOGS_TIMEOUT_MS : TIMEOUT_MS;
  const reply = await getHttpRpcClient(url, { timeout, onResponse, fetchOptions: { signal: signal ?? null } })
    .request({ body: { method: body.method, params: body.params ?? [] } })
    .catch((error: unknown) => {
      signal?.throwIfAborted();
      if (!(error instanceof RpcRequestError)) throw fromTransport(error);
      throw fromReply({ code: error.code, message: error.details, data: error.data }, error.status ?? 200, url);
    });
  if (reply.error) throw fromReply(reply.error as object, 200, url);
  return reply.result;
}

/** The provider's own clock, from the Date header of a reply: milliseconds, rounded down to a second. */
export async function readProviderTime(url: string): Promise<number | undefined> {
  let time = NaN;
  await post(
    url,
    { method: "eth_chainId" },
    undefined,
    ({ headers }) => (time = Date.parse(headers.get("date") ?? "")),
  );
  return time || undefined;
}

/** Connects, and refuses a URL of another chain. One that is down now is checked when it first answers. */
export async function connect({ rpcUrls, network: name, signal }: ConnectOptions): Promise<Chain> {
  let network = name && NETWORKS[name];
  let [current, asked] = [0, 0];
  const checked = new Set<number>();
  const label = (i: number): string => (rpcUrls.length > 1 ? `RPC URL ${i + 1}` : "The RPC URL");

  function accept(i: number, chainId: number): void {
    network ??= networkOf(chainId);
    if (chainId !== network?.chainId) {
      const wanted = network
        ? `${network.name} is chain ${network.chainId}`
        : "that is not Base, Base Sepolia or a local chain";
      throw new ChainError("wrong_chain", `${label(i)} serves chain ${chainId}, but ${wanted}.`);
    }
    checked.add(i);
  }

  async function ask(i: number, body: RpcRequest): Promise<unknown> {
    const url = rpcUrls[i] as string;
    if (!checked.has(i)) accept(i, Number(await post(url, { method: "eth_chainId" }, signal)));
    return post(url, body, signal);
  }

  async function request(body: RpcRequest): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      const i = (asked = current);
      try {
        return await ask(i, body);
      } catch (error) {
        if (!(error instanceof ChainError) || error.fault === "reverted") throw error;
        if (error.fault === "refused" && REFUSABLE.includes(body.method) && checked.has(i)) throw error;
        if (current === i) current = (i + 1) % rpcUrls.length;
        // The same range would only time out again.
        const hopeless = error.fault === "timeout" && body.method === "eth_getLogs";
        const pause = tries % rpcUrls.length === 0 ? BACKOFF_MS[tries / rpcUrls.length - 1] : 0;
        if (hopeless || pause === undefined) {
          throw new ChainError(error.fault, `${label(i)} failed on ${body.method}: ${error.message}`);
        }
        await sleep(pause, signal);
      }
    }
  }

  const chainIds = await Promise.allSettled(rpcUrls.map((url) => post(url, { method: "eth_chainId" }, signal)));
  chainIds.forEach((reply, i) => reply.status === "fulfilled" && accept(i, Number(reply.value)));
  current = [...checked][0] ?? 0;
  if (checked.size === 0) await request({ method: "eth_chainId" });

  // viem's own transports would retry again, cache, and put the URL back into the errors.
  const transport = (() => ({
    config: { key: "island", name: "island", type: "island", request },
    request,
  })) as Transport;
  return {
    network: network as Network,
    client: clientOf(network as Network, transport),
    failOver: () => void (current = (asked + 1) % rpcUrls.length),
  };
}

export function clientOf({ chainId: id, name }: Network, transport: Transport): Chain["client"] {
  const nativeCurrency = { name: "Ether", symbol: "ETH", decimals: 18 };
  const chain = { id, name, nativeCurrency, rpcUrls: { default: { http: [] } } };
  // With CCIP-Read on, a contract could make this process fetch a URL of its choice.
  return createPublicClient({ chain, transport, ccipRead: false, cacheTime: 0 });
}
