// The half of the plan that sees transactions through: when to look, to send again, to bid more and to record.
import type { Cursor } from "../store/cursor.ts";
import { type InFlight, latestAttempt, type Queue } from "../store/transactions.ts";
import { isStuck, STUCK_AFTER_MS } from "./fees.ts";
import type { Broadcast, ChainView, Refusal } from "./flights.ts";
import { BATCH, countUnanswered, keyRests, type Situation, waitingIn } from "./situation.ts";

/** How long the front may wait before it counts as dropped. */
const REBROADCAST_MS = 3_000;

/** How long a nonce must be spent, with no trace of our transaction, before it counts as lost to another. */
const DISPLACED_MS = 5_000;

export type FollowAction =
  | { kind: "look" }
  | { kind: "broadcast"; transactions: InFlight[] }
  | { kind: "report"; broadcast: Broadcast; refusal: Refusal }
  | { kind: "replace"; transactions: InFlight[]; view: ChainView }
  | { kind: "resolve"; transactions: InFlight[]; view: ChainView; overdueBelow: number }
  | { kind: "reopen"; view: ChainView }
  | { kind: "fill"; view: ChainView };

export function planFollowing(situation: Situation): FollowAction[] {
  const { view, now } = situation;
  const look: FollowAction | undefined = nextLookAt(situation) <= now ? { kind: "look" } : undefined;
  const byView = view ? [record(view, situation), report(view, situation), repair(view, situation)] : [];
  return [broadcast(situation), look, ...byView].filter((action) => action !== undefined);
}

/** Since when the front has waited with nothing of ours being mined. */
const stalledSince = (front: InFlight, { flights }: Situation): number => Math.max(front.createdAt, flights.progressAt);

export function nextLookAt(situation: Situation): number {
  const { stored, flights, blockMs, now } = situation;
  const [oldest] = stored.inFlight;
  if (!oldest) return Infinity;
  const { startedAt, endedAt } = flights.lastLook;

  // The replica that sent a transaction follows it. The others join in only when that takes long.
  const isOurs = stored.inFlight.some((transaction) => flights.broadcastOf(transaction));
  const from = isOurs ? oldest.createdAt : oldest.createdAt + REBROADCAST_MS;

  const front = waitingIn(situation)[0] ?? oldest;
  const sent = flights.broadcastOf(front);
  if (sent?.isAnswered && sent.at > startedAt) return now;

  // The longer it has waited, the less often it is looked for.
  const since = Math.max(from, endedAt);
  const waitedMs = since - Math.max(latestAttempt(front).signedAt, flights.progressAt);
  return since + Math.min(Math.max(Math.round(waitedMs / 10), blockMs), REBROADCAST_MS);
}

/** Only so many may wait at the provider. The rest follow as those are mined. */
const inWindow = (situation: Situation): InFlight[] =>
  waitingIn(situation).slice(0, situation.flights.windowAt(situation.now));

function broadcast(situation: Situation): FollowAction | undefined {
  const sendable = inWindow(situation);
  const [front] = sendable;
  if (!front) return undefined;
  const unanswered = countUnanswered(sendable, situation);
  const wanted = sendable.filter((transaction) => needsSending(transaction, front, situation));
  const transactions = wanted.slice(0, Math.max(BATCH - unanswered, 0));
  return transactions.length > 0 ? { kind: "broadcast", transactions } : undefined;
}

function needsSending(transaction: InFlight, front: InFlight, situation: Situation): boolean {
  const { view, flights, now } = situation;
  const last = flights.broadcastOf(transaction);
  if (last && !last.isAnswered) return false;
  if (last?.refusal && flights.progressAt > last.at) return true;

  // Another replica sends what it has signed at once.
  const sentAt = last?.at ?? latestAttempt(transaction).signedAt;
  if (sentAt < flights.doubtedAt) return true;
  if (transaction === front) return now - Math.max(sentAt, flights.progressAt) >= REBROADCAST_MS;

  // Whatever dropped the front may have dropped these too. In a long halt, they are sent ever more seldom.
  const seenAt = view?.readAt ?? 0;
  const stalledMs = seenAt - stalledSince(front, situation);
  return stalledMs >= REBROADCAST_MS && seenAt - sentAt >= Math.max(REBROADCAST_MS, stalledMs / 2);
}

/** Whether a reorg has given back a nonce that has an outcome. A view from before that outcome shows nothing. */
export function isUndone({ cursor: seen, noncesSpent }: ChainView, { lastOutcome }: Queue, { head }: Cursor): boolean {
  if (!lastOutcome || noncesSpent > lastOutcome.nonce) return false;
  return seen.head.hash === head.hash || seen.head.number >= lastOutcome.blockNumber;
}

function record(view: ChainView, { stored, flights }: Situation): FollowAction | undefined {
  if (isUndone(view, stored, stored.cursor)) return { kind: "reopen", view };
  const transactions = stored.inFlight.filter(({ nonce }) => nonce < view.noncesSpent);
  const overdueBelow = flights.spentAsOf(view.readAt - DISPLACED_MS);
  return transactions.length > 0 ? { kind: "resolve", transactions, view, overdueBelow } : undefined;
}

/** A send can fail and still be mined, so a refusal counts only once the chain shows the nonce unspent. */
function report(view: ChainView, situation: Situation): FollowAction | undefined {
  const [front] = waitingIn(situation);
  const broadcast = front?.nonce === view.noncesSpent ? situation.flights.broadcastOf(front) : undefined;
  if (!broadcast?.refusal || !broadcast.isAnswered || !broadcast.wasFront) return undefined;
  if (broadcast.isReported || view.readAt < broadcast.at) return undefined;
  return { kind: "report", broadcast, refusal: broadcast.refusal };
}

function repair(view: ChainView, situation: Situation): FollowAction | undefined {
  const { stored, flights } = situation;
  const sendable = inWindow(situation);
  const [front] = sendable;
  if (!front || keyRests(situation)) return undefined;

  if (front.nonce > view.noncesSpent) {
    // A reorg has given back a nonce that was never ours, and nothing can be mined before that one is.
    const isGap = front === stored.inFlight[0] && view.noncesSpent > (stored.lastOutcome?.nonce ?? -1);
    const hasLasted = view.readAt - front.createdAt >= REBROADCAST_MS;
    return isGap && hasLasted ? { kind: "fill", view } : undefined;
  }

  // Higher fees would only raise the balance that an unfunded operator needs. Any other words may hide a low bid.
  if (flights.broadcastOf(front)?.refusal?.kind === "unfunded") return undefined;

  // While others are being mined, a transaction only waits its turn, unless it bids less than the block asks.
  const { head } = view.cursor;
  const isStalled = view.readAt - stalledSince(front, situation) >= STUCK_AFTER_MS;
  const needsMore = (transaction: InFlight): boolean => {
    const attempt = latestAttempt(transaction);
    const isOutbid = BigInt(attempt.maxFeePerGas) < BigInt(head.baseFee);
    return isStuck(attempt, head.number, view.readAt) && (isStalled || isOutbid);
  };
  const transactions = sendable.filter(needsMore).slice(0, BATCH);
  return transactions.length > 0 ? { kind: "replace", transactions, view } : undefined;
}
