// What there is to tell about a game. It is derived from the game's facts, so a look that comes late misses nothing.
import { type GameFacts, messagesOf, rejectionOf, resultOf, termsOf, withdrawalFrom } from "../games/facts.ts";
import { statusOf } from "../games/status.ts";
import { problemOf } from "../games/work.ts";
import { formatUsdc } from "../protocol/amounts.ts";
import { type GameStatus, isFinished } from "../protocol/documents.ts";
import type { Signed } from "../protocol/messages.ts";
import { inWords } from "../protocol/text.ts";
import { derivePayout } from "../rules/payout.ts";
import { warningsOf } from "../rules/warnings.ts";

const HOUR_MS = 3_600_000;
const DAY_SECONDS = 86_400;

/** Something that a person should act on. It is sent once for each code, cause and game. */
export interface Alert {
  /** What kind of thing happened, such as `low_gas`. */
  code: string;
  /** Which occurrence this is, such as a nonce or a date. */
  cause: string;
  /** One sentence. It leaves the machine, so it holds no key and no RPC URL. */
  text: string;
  gameId?: bigint;
}

/** An alert, or a change of status, whose `code` is the new status. */
export interface Notice extends Alert {
  kind: "status" | "alert";
}

export type Told = Pick<Notice, "kind" | "code" | "cause">;

interface Step {
  status: GameStatus;
  cause: string;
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
    if (withdrawalFrom(facts, roster)) trail.push({ status: "open", cause: roster.digest });
  }
  // A Cancel is taken only before the lock is seen, so a game that has one was never `locked`.
  if (chain?.seated.length && messagesOf(facts, "Cancel").length === 0)
    trail.push({ status: "locked", cause: "chain" });
  for (const by of messages) {
    const status = STATUS_AFTER[by.type];
    if (status) trail.push({ status, cause: `${by.digest}:${by.signer}`, by });
  }
  const status = statusOf(facts);
  if (isFinished(status)) trail.push({ status, cause: "chain" });
  return trail;
}

/** The changes of status that are not yet told. With `skipPast`, only the one that the game stands at. */
export function statusNotices(facts: GameFacts, told: Told[], skipPast: boolean): Notice[] {
  const statuses = told.filter(({ kind }) => kind === "status");
  const trail = trailOf(facts);
  const lastTold = trail.findLastIndex((step) =>
    statuses.some(({ code, cause }) => code === step.status && cause === step.cause),
  );
  const steps = trail.slice(lastTold + 1).slice(skipPast ? -1 : 0);

  // A reorg, or a new approver, can send a game back to a status that has been told before.
  const status = statusOf(facts);
  if ((steps.at(-1)?.status ?? statuses.at(-1)?.code) !== status)
    steps.push({ status, cause: `again:${statuses.length + steps.length}` });

  const { gameId } = facts;
  return steps.map((step) => ({
    kind: "status",
    code: step.status,
    cause: step.cause,
    gameId,
    text: `Game ${gameId} ${sentenceOf(facts, step)}`,
  }));
}

function sentenceOf(facts: GameFacts, { status, by }: Step): string {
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
      const warnings = inWords(result ? warningsOf(result.message).map(({ code }) => code) : []);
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

/** The alerts that hold at `now`, in milliseconds, and are not yet told. */
export function alertNotices(facts: GameFacts, told: Told[], now: number): Notice[] {
  const { gameId, chain, escrow } = facts;
  const status = statusOf(facts);
  const alerts: Notice[] = [];
  const raise = (code: string, cause: string, text: string): void => {
    if (told.some((earlier) => earlier.code === code && earlier.cause === cause)) return;
    alerts.push({ kind: "alert", code, cause, gameId, text: `Game ${gameId} ${text}` });
  };

  const result = facts.messages.find(({ digest }) => digest === resultOf(facts)?.digest);
  if (status === "awaiting_approval" && result && now - result.receivedAt >= HOUR_MS)
    raise("approval_waiting", result.digest, "has waited over an hour for approval.");

  if (chain && !isFinished(status) && chain.deadline - escrow.timestamp <= DAY_SECONDS)
    raise(
      "deadline_near",
      String(chain.deadline),
      "expires within 24 hours. Unless it is settled, everyone is refunded.",
    );

  const problem = problemOf(facts);
  if (problem) raise("problem", `${problem.cause}:${problem.code}`, `is held up: ${problem.detail}`);
  return alerts;
}
