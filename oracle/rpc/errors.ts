// Every failure of an RPC call is sorted here, and stripped of the URL, which holds the provider's key.
import {
  BaseError,
  ContractFunctionExecutionError,
  type Hex,
  HttpRequestError,
  isHex,
  ResponseBodyTooLargeError,
  TimeoutError,
} from "viem";
import { printable } from "../protocol/text.ts";
import { tellRevert } from "./reverts.ts";

export type ChainFault =
  /** No usable answer: a dead host, an error page, a rejected key. */
  | "unavailable"
  | "timeout"
  | "rate_limited"
  /** The node has not seen the block asked for, or its answer contradicts another. */
  | "behind"
  /** The call ran and failed: it reverted, or the EVM stopped it. Any node would say the same. */
  | "reverted"
  /** This provider said no: a range that is too wide, a method that is not on the plan, a nonce that is too low. */
  | "refused"
  | "wrong_chain";

/** Safe to log and to show. */
export class ChainError extends Error {
  override readonly name = "ChainError";
  readonly fault: ChainFault;
  /** What a reverted call returned. */
  readonly data: Hex | undefined;

  constructor(fault: ChainFault, message: string, data?: Hex) {
    super(message);
    this.fault = fault;
    this.data = data;
  }
}

/** Providers echo the URL, or only the key in it, in their messages. */
export function redact(text: string, url: string): string {
  const { username, password, hostname, pathname, search, searchParams } = new URL(url);
  const parts = [
    username,
    password,
    hostname,
    ...hostname.split(".").slice(0, -2),
    ...pathname.split("/"),
    ...search.split(/[?&=]/),
    ...searchParams.values(),
  ];
  const hidden = parts
    .filter((part) => part.length >= 6)
    .reduce((rest, part) => rest.replaceAll(part, "[hidden]"), text.replace(/\w+:\/\/\S+/g, "[URL]"));
  return printable(hidden.slice(0, 300));
}

/** Only these run a contract's code, so only these can revert. */
const EXECUTING = ["eth_call", "eth_estimateGas"];

/** How geth, reth and anvil say that a call ran and failed. */
const FAILED_IN_EVM =
  /revert|out of gas|gas required exceeds|EVM error|invalid (opcode|jump)|stack (underflow|overflow|limit)|write protection|return data out of bounds|gas uint64 overflow/i;

/** These can name their block by its hash. */
const PINNABLE = ["eth_call", "eth_getBalance", "eth_getCode", "eth_getTransactionCount"];

function lacksBlock(method: string, message: string): boolean {
  // EIP-1898's words for an unknown hash. Of another method, they may mean that the provider does not serve it.
  if (PINNABLE.includes(method) && /resource not found/i.test(message)) return true;
  return /(header|block).* not found|unknown block|beyond .*head|BlockOutOfRange/i.test(message);
}

/** Sorts the `error` of a JSON-RPC reply. Codes and statuses differ everywhere, so the wording counts too. */
export function fromReply(
  error: { code?: number; message?: string; data?: unknown },
  { method, status, url }: { method: string; status: number; url: string },
): ChainError {
  // Some gateways send a bare string in place of the object.
  const said = String(error.message ?? JSON.stringify(error));
  const message = redact(said, url);
  const returned: unknown = (error.data as { data?: unknown } | undefined)?.data ?? error.data;
  const data = isHex(returned) ? returned : undefined;
  // Of any method, since a wallet simulates a transaction before it sends it.
  const told = tellRevert(data, said);
  if (told) return new ChainError("reverted", told, data);
  if (EXECUTING.includes(method) && (error.code === 3 || FAILED_IN_EVM.test(message))) {
    const reason = message.replace(/custom error.*/, "an error that is neither the escrow's nor USDC's");
    return new ChainError("reverted", `The call reverts: ${reason}`, data);
  }
  if (
    status === 429 ||
    error.code === 429 ||
    error.code === -32016 ||
    /rate.?limit|too many requests|per second/i.test(message)
  ) {
    return new ChainError("rate_limited", message);
  }
  if (status === 401 || status === 403 || status > 500) return new ChainError("unavailable", message);
  return new ChainError(lacksBlock(method, message) ? "behind" : "refused", message);
}

/** Sorts a request that got no JSON-RPC reply. Nothing of the original error's text is kept. */
export function fromTransport(error: unknown): ChainError {
  if (error instanceof TimeoutError) return new ChainError("timeout", "no answer in time");
  const status = error instanceof HttpRequestError ? error.status : undefined;
  if (error instanceof ResponseBodyTooLargeError || status === 413)
    return new ChainError("refused", "the response is too large");
  if (status === 429) return new ChainError("rate_limited", "HTTP 429, too many requests");
  return new ChainError("unavailable", status ? `HTTP ${status}` : "no connection, or an answer that is not JSON-RPC");
}

/** The ChainError inside the layers that viem wraps around it. */
export function chainErrorOf(error: unknown): ChainError | undefined {
  const cause = error instanceof BaseError ? error.walk((inner) => inner instanceof ChainError) : error;
  return cause instanceof ChainError ? cause : undefined;
}

/** Whether a failed read is the contract's own doing, rather than the provider's. */
export function isContractsFault(error: unknown): boolean {
  const fault = chainErrorOf(error)?.fault;
  return fault ? fault === "reverted" : error instanceof ContractFunctionExecutionError;
}

/** Whether the provider is only busy or behind, and so may answer the same request in a moment. */
export const isPassing = (error: unknown): boolean =>
  ["rate_limited", "behind"].includes(chainErrorOf(error)?.fault ?? "");

/** Whether a search for logs might succeed if it asked for less. */
export const mayBeTooLarge = (error: unknown): error is ChainError =>
  error instanceof ChainError && (error.fault === "refused" || error.fault === "timeout");

/** The refusals of a send that are about the transaction, and not about the provider. The first that fits counts. */
const SEND_REFUSALS = {
  /** The node has this transaction, or another with its nonce. */
  known: /already ?(known|imported|exists)|known transaction|nonce (is )?too low|replacement transaction/i,
  unfunded: /insufficient funds|enough funds/i,
  underpriced: /underpriced|less than block base fee|(fee|tip|price).* (too low|below)/i,
  /** The node holds no more of one account's transactions, or of anyone's. An EIP-7702 account may have only one. */
  full: /(tx|mem) ?pool is full|account limit exceeded|in-?flight transaction limit|gapped.nonce|too many pending/i,
};

export type SendRefusal = keyof typeof SEND_REFUSALS;

export function sendRefusalOf(error: unknown): SendRefusal | undefined {
  const said = chainErrorOf(error)?.message ?? "";
  return (Object.keys(SEND_REFUSALS) as SendRefusal[]).find((refusal) => SEND_REFUSALS[refusal].test(said));
}

/** One line about any error, with no URL and no calldata. */
export function explain(error: unknown): string {
  const cause = chainErrorOf(error);
  if (cause) return cause.message;
  if (error instanceof BaseError) return error.shortMessage;
  return error instanceof Error ? error.message : String(error);
}
