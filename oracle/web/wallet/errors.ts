// What a wallet throws. It is often a plain object, and often wraps what its node said.
import { ChainError, explain, fromReply } from "../../rpc/errors.ts";

interface WalletError {
  code?: number;
  message?: string;
  data?: unknown;
}

/** By EIP-1193 and EIP-3326. The last is MetaMask's. */
const CODES = { declined: 4001, unknownChain: 4902, alreadyAsked: -32002 };

const isWalletError = (value: unknown): value is WalletError => typeof (Object(value) as WalletError).code === "number";

/** MetaMask says "Internal JSON-RPC error", and puts the real one in `data`, `data.originalError` or `data.cause`. */
function innermost(error: WalletError): WalletError {
  const { originalError, cause } = Object(error.data) as { originalError?: unknown; cause?: unknown };
  const inner = [originalError, cause, error.data].find(isWalletError);
  return inner ? { message: error.message, ...innermost(inner) } : error;
}

export const hasCode = (error: unknown, name: keyof typeof CODES): boolean =>
  isWalletError(error) && [error.code, innermost(error).code].includes(CODES[name]);

/** Sorts the failure as any provider's is. Its words can quote an RPC URL, which is left out. */
export function fromWallet(error: unknown, method: string): ChainError {
  const { code, message, data } = innermost(Object(error) as WalletError);
  const sorted = fromReply({ code, message: message ?? String(error), data }, { method, status: 200, url: "wallet:" });
  if (sorted.fault === "reverted") return sorted;
  return new ChainError(sorted.fault, `Your wallet failed on ${method}: ${sorted.message}`);
}

/** What to throw for a prompt that has failed. One with a code is kept, since the code may call for a next step. */
export const fromPrompt = (error: unknown): unknown =>
  isWalletError(error) ? error : fromWallet(error, "that request");

/** A sentence about anything that went wrong on a page. */
export function explainFailure(error: unknown): string {
  if (hasCode(error, "declined")) return "You declined in your wallet, so that was not signed or sent.";
  if (hasCode(error, "alreadyAsked"))
    return "Your wallet is still showing an earlier request. Open it and decline that, and then press again.";
  return explain(isWalletError(error) ? fromWallet(error, "that request") : error);
}
