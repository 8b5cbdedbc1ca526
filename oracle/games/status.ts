import { zeroHash } from "viem";
import { type Finality, type GameStatus, isFinished } from "../protocol/documents.ts";
import { approvalFor, type EscrowState, type GameFacts, messagesOf, rejectionOf, resultOf, rosterOf } from "./facts.ts";
import type { ChainGame } from "./ledger.ts";

/** The contract's `_status`. No event marks an expiry: an unfinished game has expired from the second after its deadline. */
export function chainStatusAt({ status, deadline }: ChainGame, timestamp: number): ChainGame["status"] | "expired" {
  const isUnfinished = status === "open" || status === "locked";
  return isUnfinished && timestamp > deadline ? "expired" : status;
}

export function statusOf(facts: GameFacts): GameStatus {
  const { chain, escrow } = facts;
  const onChain = chain && chainStatusAt(chain, escrow.timestamp);
  if (onChain && isFinished(onChain)) return onChain;

  const resultHash = resultOf(facts)?.digest;
  if (approvalFor(facts, "Settlement", resultHash)) return "settling";
  const voided = approvalFor(facts, "Void", zeroHash) ?? approvalFor(facts, "Void", resultHash);
  if (voided || messagesOf(facts, "Cancel").length > 0) return "cancelling";

  if (!onChain) return "opening";
  if (onChain === "open") return rosterOf(facts) ? "locking" : "open";
  if (!resultHash) return "locked";
  return rejectionOf(facts, resultHash) ? "rejected" : "awaiting_approval";
}

export function finalityOf(blockNumber: number, { safeBlock, finalizedBlock }: EscrowState): Finality {
  if (blockNumber <= finalizedBlock) return "finalized";
  return blockNumber <= safeBlock ? "safe" : "latest";
}
