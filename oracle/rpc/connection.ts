// The connection to the chain: one or more URLs, whose errors never name them. A revert is an answer. Any other
// failure belongs to one provider, so the others are asked too, and then all of them again.
import { type Chain as ViemChain, type PublicClient, publicActions, type Transport } from "viem";
import { sleep } from "../protocol/time.ts";
import { type ChainClient, clientOf, transportOf } from "./client.ts";
import { ChainError, isContractsFault, isPassing, mayBeTooLarge, sendRefusalOf } from "./errors.ts";
import { type Network, networkOf, NETWORKS } from "./networks.ts";
import { post, type RpcRequest } from "./provider.ts";

export interface Chain {
  network: Network;
  client: ChainClient;
  /**
   * Leaves the URL that was asked last. It is for a caller who finds that the answers, though well formed, are stale.
   * Many can find that of one answer, and together they move on by one URL.
   */
  failOver(): void;
}

/** What `connect` gives: a chain whose client has all of viem's public actions. */
export interface PublicChain extends Chain {
  client: PublicClient<Transport, ViemChain> & ChainClient;
}

export interface ConnectOptions {
  rpcUrls: string[];
  /** The network that the URLs must serve. Without it, they say which. */
  network?: Network["name"] | undefined;
  /** Ends every call in flight. */
  signal?: AbortSignal;
}

const CHAIN_ID = { method: "eth_chainId" };

/** A round asks each URL once. The first gives up early, so that one lost request costs little. */
const ROUNDS = [
  { pauseMs: 0, timeoutMs: 2_000 },
  { pauseMs: 50, timeoutMs: 4_000 },
  { pauseMs: 200, timeoutMs: 4_000 },
  { pauseMs: 500, timeoutMs: 4_000 },
  { pauseMs: 1_000, timeoutMs: 4_000 },
];

/** Requests that can be too large for a provider. Their caller then asks for less. */
const BULK = ["eth_getLogs", "eth_getBlockReceipts"];
const BULK_TIMEOUT_MS = 10_000;

/** Whether asking that provider the same again would only fail again. */
function isFinal({ method }: RpcRequest, error: ChainError): boolean {
  if (BULK.includes(method)) return mayBeTooLarge(error);
  // Not every provider has it, and its caller has another way.
  if (method === "eth_simulateV1") return !isPassing(error);
  return method === "eth_sendRawTransaction" && sendRefusalOf(error) !== undefined;
}

/** One error with the words of all. It is a refusal only where every provider refused. */
function together(errors: ChainError[]): ChainError {
  const faults = errors.map(({ fault }) => fault);
  const fault = faults.includes("timeout") ? "timeout" : (faults.find((one) => one !== "refused") ?? "refused");
  return new ChainError(fault, errors.map(({ message }) => message).join("; "));
}

/** How long the other providers are waited for, once one has judged the transaction itself. */
const GRACE_MS = 1_000;

/** Rejects with a refusal such as "already known", so that a provider that hangs holds nothing up. Otherwise it never ends. */
function lastWordOf(sending: Promise<unknown>, until: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    sending.catch((error: Error) => {
      if (sendRefusalOf(error)) sleep(GRACE_MS, until).then(() => reject(error), reject);
    });
  });
}

/** How a URL is named to people, since the URL itself holds a key. */
export const labelOf = (rpcUrls: string[], i: number): string =>
  rpcUrls.length > 1 ? `RPC URL ${i + 1}` : "The RPC URL";

/** Connects, and refuses a URL of another chain. One that is down now is checked when it first answers. */
export async function connect({ rpcUrls, network: name, signal }: ConnectOptions): Promise<PublicChain> {
  let network = name && NETWORKS[name];
  /** The URL to ask first, and the one that was asked last, as places in the list. */
  let current = 0;
  let asked = 0;
  const checked = new Set<number>();

  function accept(i: number, chainId: number): void {
    network ??= networkOf(chainId);
    if (chainId !== network?.chainId) {
      const wanted = network
        ? `${network.name} is chain ${network.chainId}`
        : "that is not Base, Base Sepolia or a local chain";
      throw new ChainError("wrong_chain", `${labelOf(rpcUrls, i)} serves chain ${chainId}, but ${wanted}.`);
    }
    checked.add(i);
  }

  async function ask(i: number, body: RpcRequest, timeoutMs: number): Promise<unknown> {
    const url = rpcUrls[i] as string;
    if (!checked.has(i)) accept(i, Number(await post(url, CHAIN_ID, { timeoutMs, signal })));
    return post(url, body, { timeoutMs: BULK.includes(body.method) ? BULK_TIMEOUT_MS : timeoutMs, signal });
  }

  /** Goes round `urls`, which are places in the list, until one answers. `until` calls off the rounds that are left. */
  async function insist(body: RpcRequest, urls: number[], askOne: typeof ask, until = signal): Promise<unknown> {
    const failures = new Map<number, ChainError>();
    for (const { pauseMs, timeoutMs } of ROUNDS) {
      if (pauseMs > 0) await sleep(pauseMs, until);
      let isOver = false;
      for (const i of urls) {
        try {
          return await askOne(i, body, timeoutMs);
        } catch (error) {
          if (!(error instanceof ChainError) || error.fault === "reverted") throw error;
          failures.set(i, error);
          isOver ||= checked.has(i) && isFinal(body, error);
        }
      }
      if (isOver) break;
    }

    // The caller looks for a cap among the numbers in a refusal, so those words are passed on alone.
    const refusal = [...failures].find(([i, error]) => checked.has(i) && error.fault === "refused");
    if (refusal && BULK.includes(body.method)) throw refusal[1];
    const named = [...failures].map(
      ([i, { fault, message }]) => new ChainError(fault, `${labelOf(rpcUrls, i)} failed on ${body.method}: ${message}`),
    );
    throw together(named);
  }

  /** Begins with the URL that answered last. */
  function read(body: RpcRequest): Promise<unknown> {
    const fromCurrent = rpcUrls.map((_, step) => (current + step) % rpcUrls.length);
    return insist(body, fromCurrent, (i, _, timeoutMs) => {
      asked = i;
      return ask(i, body, timeoutMs).catch((error: unknown) => {
        if (current === i && !isContractsFault(error)) current = (i + 1) % rpcUrls.length;
        throw error;
      });
    });
  }

  /** Gives a transaction to every provider at once, since one can answer with its hash and then drop it. */
  async function send(body: RpcRequest): Promise<unknown> {
    const done = new AbortController();
    const until = signal ? AbortSignal.any([signal, done.signal]) : done.signal;
    const sends = rpcUrls.map((_, i) => insist(body, [i], ask, until));
    const firstHash = Promise.any(sends).catch(({ errors }: AggregateError) => {
      throw together(errors as ChainError[]);
    });
    try {
      return await Promise.race([firstHash, ...sends.map((sending) => lastWordOf(sending, until))]);
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      done.abort();
    }
  }

  const request = (body: RpcRequest): Promise<unknown> =>
    body.method === "eth_sendRawTransaction" ? send(body) : read(body);

  const chainIds = await Promise.allSettled(rpcUrls.map((url) => post(url, CHAIN_ID, { signal })));
  chainIds.forEach((reply, i) => reply.status === "fulfilled" && accept(i, Number(reply.value)));
  current = [...checked][0] ?? 0;
  if (checked.size === 0) await request(CHAIN_ID);

  return {
    network: network as Network,
    client: clientOf(network as Network, transportOf(request)).extend(publicActions) as PublicChain["client"],
    failOver: () => void (current = (asked + 1) % rpcUrls.length),
  };
}
