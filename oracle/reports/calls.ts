// What a transaction was for, in the books' words.
import { decodeFunctionData, encodeFunctionData, type Hex } from "viem";
import { escrowAbi } from "../escrow/contract.ts";
import type { NotedCall } from "../store/spending.ts";

/** In the order of an escrow's life. */
export const CALL_NAMES = [
  "deploy",
  "open",
  "deposit",
  "relayed_deposit",
  "relayed_withdrawal",
  "lock",
  "settle",
  "cancel",
  "refund",
  "claim",
  "return",
  "rotate",
  "other",
] as const;
export type CallName = (typeof CALL_NAMES)[number];

export interface Purpose {
  call: CallName;
  gameId: bigint | null;
}

export function callOfNote({ kind, cause }: NotedCall): CallName {
  if (kind === "deposit") return "relayed_deposit";
  return cause.startsWith("withdrawal:") ? "relayed_withdrawal" : kind;
}

/** Every function that concerns a game takes its id first, and no other takes a number there. */
export function purposeOf(data: Hex): Purpose {
  try {
    const decoded = decodeFunctionData({ abi: escrowAbi, data });
    const [first] = decoded.args ?? [];
    // A relayed withdrawal carries the player's signature after its arguments.
    const hasConsent = data.length > encodeFunctionData({ abi: escrowAbi, ...decoded }).length;
    return { call: callOf(decoded.functionName, hasConsent), gameId: typeof first === "bigint" ? first : null };
  } catch {
    return { call: "other", gameId: null };
  }
}

function callOf(functionName: string, hasConsent: boolean): CallName {
  if (functionName === "depositWithAuthorization") return "relayed_deposit";
  if (functionName === "returnTransfer") return "return";
  if (functionName === "refundFor") return hasConsent ? "relayed_withdrawal" : "refund";
  return CALL_NAMES.find((name) => name === functionName) ?? "other";
}
