import { zeroHash } from "viem";
import type { Finality, GameStatus } from "../protocol/documents.ts";
import { approvalFor, type EscrowState, type GameFacts, messagesOf, rejectionOf, resultOf, rosterOf } from "./facts.ts";

export function statusOf(facts: GameFacts): GameStatus {
  const { chain, escrow } = facts;
  if (chain?.status === "settled" || chain?.status === "cancelled") return chain.status;
  if (chain && escrow.timestamp > chain.deadline) return "expired";

  const resultHash = resultOf(facts)?.digest;
  if (approvalFor(facts, "Settlement", resultHash)) return "settling";
  const voided = approvalFor(facts, "Void", zeroHash) ?? approvalFor(facts, "Void", resultHash);
  if (voided || messagesOf(facts, "Cancel").length > 0) return "cancelling";

  if (!chain) return "opening";
  if (chain.status === "open") return rosterOf(facts) ? "locking" : "open";
  if (!resultHash) return "locked";
  return rejectionOf(facts, resultHash) ? "rejected" : "awaiting_approval";
}

export function finalityOf(blockNumber: number, { safeBlock, finalizedBlock }: EscrowState): Finality {
  if (blockNumber <= finalizedBlock) return "finalized";
  return blockNumber <= safeBlock ? "safe" : "latest";
}
