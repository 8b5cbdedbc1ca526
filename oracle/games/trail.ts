// The statuses that a game has passed through, each with a sentence that tells of it.
import { zeroHash } from "viem";
import { formatUsdc } from "../protocol/amounts.ts";
import { type GameStatus, isFinished } from "../protocol/documents.ts";
import type { Signed } from "../protocol/messages.ts";
import { inWords, printable } from "../protocol/text.ts";
import { derivePayout } from "../rules/payout.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { warningsOf } from "../rules/warnings.ts";
import { type GameFacts, messagesOf, rejectionOf, resultOf, termsOf, failureEnding } from "./facts.ts";
import { statusOf } from "./status.ts";

export interface StatusChange {
  gameId: bigint;
  status: GameStatus;
  /** Tells this arrival at the status from any other. A webhook's id follows from it. */
  cause: string;
  text: string;
}

/** A change of status that is on record. */
export type Told = Pick<StatusChange, "status" | "cause">;

const AGAIN = "again:";

/** Whether the game fell back to this status. Such a cause counts the changes before it, so it fits only one record. */
export const isReturn = ({ cause }: Told): boolean => cause.startsWith(AGAIN);

export const isTold = (told: Told[], change: Told): boolean =>
  told.some(({ status, cause }) => status === change.status && cause === change.cause);

interface Step extends Told {
  /** The message that brought it about. */
  by?: Signed;
}

const STATUS_AFTER: Partial<Record<Signed["type"], GameStatus>> = {
  Result: "awaiting_approval",
  Rejection: "rejected",
  Settlement: "settling",
  Void: "cancelling",
  Cancel: "cancelling",
};

/** The statuses that the facts show the game to have passed through, in order. */
function trailOf(facts: GameFacts): Step[] {
  const { chain, messages } = facts;
  const trail: Step[] = [];
  if (messagesOf(facts, "Open").length > 0) trail.push({ status: "opening", cause: "Open" });
  if (chain) trail.push({ status: "open", cause: "chain" });
  for (const roster of messagesOf(facts, "Roster")) {
    trail.push({ status: "locking", cause: roster.digest });
    if (failureEnding(facts, roster)) trail.push({ status: "open", cause: roster.digest });
  }
  // A Cancel is taken only before the lock is seen, so a game that has one was never `locked`.
  if (chain?.seated.length && messagesOf(facts, "Cancel").length === 0)
    trail.push({ status: "locked", cause: "chain" });
  for (const by of messages) {
    const status = STATUS_AFTER[by.type];
    const isVoidsReason = by.type === "Rejection" && by.message.resultHash === zeroHash;
    if (status && !isVoidsReason) trail.push({ status, cause: `${by.digest}:${by.signer}`, by });
  }
  const status = statusOf(facts);
  if (isFinished(status)) trail.push({ status, cause: "chain" });
  return trail;
}

interface Telling {
  /** Whether to give only the status that the game stands at. */
  skipPast?: boolean;
  /** The rules that the operator has added. A result's warnings depend on them. */
  ruleSets: readonly RuleSet[];
}

/** The changes of status that follow those `told`. */
export function changesSince(facts: GameFacts, told: Told[], { skipPast, ruleSets }: Telling): StatusChange[] {
  const trail = trailOf(facts);
  const lastTold = trail.findLastIndex((step) => isTold(told, step));
  const steps = trail.slice(lastTold + 1).slice(skipPast ? -1 : 0);

  // A reorg, or a new approver, can send a game back to a status that has been told before.
  const status = statusOf(facts);
  const latest = steps.at(-1) ?? told.at(-1);
  if (latest?.status !== status) steps.push({ status, cause: `${AGAIN}${told.length + steps.length}` });

  const { gameId } = facts;
  return steps.map((step) => ({
    gameId,
    status: step.status,
    cause: step.cause,
    // A name or a reason can hold a NUL, which PostgreSQL refuses.
    text: printable(`Game ${gameId} ${sentenceOf(facts, step, ruleSets)}`),
  }));
}

function sentenceOf(facts: GameFacts, { status, by }: Step, ruleSets: readonly RuleSet[]): string {
  const buyIn = termsOf(facts)?.buyIn ?? 0n;
  const result = by?.type === "Result" ? by : resultOf(facts);
  const payouts = result ? derivePayout(result.message, buyIn).payouts : [];
  const paid = inWords(payouts.map(({ name, amount }) => `${formatUsdc(amount)} to ${name}`));

  switch (status) {
    case "opening":
      return "is being opened.";
    case "open":
      return `is open, with a buy-in of ${formatUsdc(buyIn)}.`;
    case "locking":
      return "is being locked.";
    case "locked":
      return `is locked, with ${formatUsdc(facts.chain?.pot ?? 0n)} in the pot.`;
    case "awaiting_approval": {
      const warnings = inWords(result ? warningsOf(result.message, ruleSets).map(({ code }) => code) : []);
      return `awaits approval${warnings && ` (${warnings})`}: ${paid || "nobody won, so everyone is to be refunded"}.`;
    }
    case "rejected": {
      const rejection = by?.type === "Rejection" ? by : result && rejectionOf(facts, result.digest);
      return `had its result rejected: "${rejection?.message.reason ?? ""}"`;
    }
    case "settling":
      return "is approved, and is being paid out.";
    case "settled":
      return paid ? `is settled: ${paid}.` : "is settled.";
    case "cancelling":
      return "is being cancelled.";
    case "cancelled":
      return "is cancelled, and every deposit goes back in full.";
    case "expired":
      return "has expired, and every deposit goes back in full.";
  }
}
