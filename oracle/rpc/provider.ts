// One request to one provider. It ends in an answer that is well formed, or in a `ChainError` that says what kind of
// failure it was.
import { isHex, RpcRequestError } from "viem";
import { getHttpRpcClient } from "viem/utils";
import { ChainError, fromReply, fromTransport } from "./errors.ts";

export interface RpcRequest {
  method: string;
  params?: unknown;
}

interface PostOptions {
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
  onResponse?: (response: Response) => void;
}

const TIMEOUT_MS = 4_000;

const isQuantity = (result: unknown): boolean => isHex(result) && result !== "0x";

/** A node answers null for what it has not seen yet. */
const isListOrNull = (result: unknown): boolean => result === null || Array.isArray(result);
const isRecordOrNull = (result: unknown): boolean => typeof result === "object" && !Array.isArray(result);

/** What each method must answer. Unchecked, a gateway's `null` would read as a contract that returned nothing. */
const ANSWERS: Record<string, (result: unknown) => boolean> = {
  eth_call: isHex,
  eth_chainId: isQuantity,
  eth_estimateGas: isQuantity,
  eth_gasPrice: isQuantity,
  eth_getBalance: isQuantity,
  eth_getBlockByNumber: isRecordOrNull,
  eth_getBlockReceipts: isListOrNull,
  eth_getCode: isHex,
  eth_getLogs: isListOrNull,
  eth_getProof: isRecordOrNull,
  eth_getTransactionByHash: isRecordOrNull,
  eth_getTransactionCount: isQuantity,
  eth_getTransactionReceipt: isRecordOrNull,
  eth_maxPriorityFeePerGas: isQuantity,
  eth_sendRawTransaction: isQuantity,
  eth_simulateV1: Array.isArray,
};

export async function post(url: string, { method, params = [] }: RpcRequest, options: PostOptions): Promise<unknown> {
  const { timeoutMs: timeout = TIMEOUT_MS, signal = null, onResponse } = options;
  const reply = await getHttpRpcClient(url, { timeout, onResponse, fetchOptions: { signal } })
    .request({ body: { method, params } })
    .catch((error: unknown) => {
      signal?.throwIfAborted();
      if (!(error instanceof RpcRequestError)) throw fromTransport(error);
      const { code, details: message, data, status = 200 } = error;
      throw fromReply({ code, message, data }, { method, status, url });
    });
  if (reply.error) throw fromReply(reply.error as object, { method, status: 200, url });

  const isWellFormed = ANSWERS[method]?.(reply.result) ?? true;
  if (!isWellFormed) throw new ChainError("unavailable", "an answer of the wrong form");
  return reply.result;
}

/** The provider's own clock, from the Date header of a reply: milliseconds, rounded down to a second. */
export async function readProviderTime(url: string): Promise<number | undefined> {
  let date: string | null = null;
  await post(url, { method: "eth_chainId" }, { onResponse: ({ headers }) => (date = headers.get("date")) });
  return Date.parse(date ?? "") || undefined;
}
