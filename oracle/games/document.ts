import { type Address, type Hex, zeroHash } from "viem";
import type { SignedCommitment } from "../protocol/commitment.ts";
import type { Game, ProposalDocument, TransactionDocument } from "../protocol/documents.ts";
import { type Deployment, walletTypedData } from "../protocol/typed-data.ts";
import { approvalOf, derivePayout } from "../rules/payout.ts";
import { tallyOf } from "../rules/registry.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { ballotBoxOf, countBallots } from "../rules/sets/island-v1.ts";
import { turnoutOf } from "../rules/turnout.ts";
import { warningsOf } from "../rules/warnings.ts";
import { unknownGame } from "./admission.ts";
import { type GameFacts, messagesOf, rejectionOf, resultOf, rosterOf, termsOf } from "./facts.ts";
import type { Payout } from "./ledger.ts";
import { finalityOf, statusOf } from "./status.ts";
import { depositDocument } from "./verdict.ts";
import { problemOf } from "./work.ts";

/** What has happened to a game's money, and what its referee says of it. It is shown, but decides nothing. */
export interface GameHistory {
  payouts: Payout[];
  announcement?: Game["announcement"];
  commitments?: (SignedCommitment & { signer: Address })[];
  /** Those that were mined, in order, and then those on their way. */
  transactions: { kind: TransactionDocument["kind"]; hash: Hex | null; blockNumber: number | null }[];
}

export function gameDocument(
  deployment: Deployment,
  facts: GameFacts,
  history: GameHistory,
  ruleSets: readonly RuleSet[] = [],
): Game {
  const { gameId, chain, escrow } = facts;
  const terms = termsOf(facts);
  if (!terms) throw unknownGame(gameId);
  const seats = (rosterOf(facts) ?? resultOf(facts))?.message.seats ?? [];
  const problem = problemOf(facts);
  const committed = history.commitments?.find(({ signer }) => signer === terms.referee);

  return {
    gameId,
    referee: terms.referee,
    buyIn: terms.buyIn,
    status: statusOf(facts),
    deadline: chain?.deadline ?? null,
    pot: chain?.pot ?? 0n,
    deposits: facts.deposits.map((deposit) => depositDocument(deposit, escrow)),
    seats,
    proposal: proposalOf(deployment, facts, terms.buyIn, ruleSets),
    payouts: history.payouts.map(({ wallet, amount, kind, delivered, transactionHash }) => ({
      name: (kind !== "fee" && seats.find((seat) => seat.wallet === wallet)?.name) || null,
      wallet,
      amount,
      kind,
      delivered,
      transactionHash,
    })),
    problem: problem ? { code: problem.code, detail: problem.detail, wallets: problem.wallets } : null,
    transactions: history.transactions.map((transaction) => ({
      ...transaction,
      finality: transaction.blockNumber === null ? "pending" : finalityOf(transaction.blockNumber, escrow),
    })),
    waitingSince: waitingSince(facts),
    cancellation: cancellationOf(facts),
    announcement: history.announcement ?? null,
    commitment: committed ? { gameId, hash: committed.hash, signature: committed.signature } : null,
  };
}

function waitingSince(facts: GameFacts): number | null {
  if (statusOf(facts) !== "awaiting_approval") return null;
  const result = resultOf(facts);
  const held = facts.messages.find((message) => message === result);
  return held ? Math.floor(held.receivedAt / 1000) : null;
}

/** Null too where no message says why, as after a restore from a backup. */
function cancellationOf(facts: GameFacts): Game["cancellation"] {
  if (!["cancelling", "cancelled"].includes(statusOf(facts))) return null;
  const [cancel] = messagesOf(facts, "Cancel");
  if (cancel) return { by: "referee", reason: cancel.message.reason };
  const voided = messagesOf(facts, "Void").at(-1);
  if (!voided) return null;
  if (voided.message.resultHash !== zeroHash) return { by: "approver", reason: "The result names no winner." };
  // A Void has no words of its own.
  return { by: "approver", reason: rejectionOf(facts, zeroHash)?.message.reason ?? "" };
}

function proposalOf(
  deployment: Deployment,
  facts: GameFacts,
  buyIn: bigint,
  ruleSets: readonly RuleSet[],
): ProposalDocument | null {
  const result = resultOf(facts);
  if (!result) return null;
  const { message, signature, digest } = result;
  const payout = derivePayout(message, buyIn);
  const rejection = rejectionOf(facts, digest);
  const tally = tallyOf(message, ruleSets);

  return {
    resultHash: digest,
    revision: message.revision,
    outcome: payout.outcome,
    payouts: payout.payouts,
    fee: payout.fee,
    warnings: warningsOf(message, ruleSets),
    turnout: tally && turnoutOf(message.seats, tally.stages),
    // A Result with a forged signature was refused. Only the chain can show one that a smart wallet disowns.
    ballots: countBallots(message, () => true),
    ballotBox: ballotBoxOf(message),
    rejection: rejection ? { reason: rejection.message.reason } : null,
    result: { message, signature },
    typedData: walletTypedData(deployment, approvalOf(facts.gameId, digest, payout)),
  };
}
