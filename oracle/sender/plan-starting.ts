// The half of the plan that starts transactions: which calls get the next nonces, and at what fees.
import { RELAY_GAS } from "../games/relay.ts";
import { byUrgency, type Call, urgencyOf } from "../games/work.ts";
import { nextNonceOf } from "../store/transactions.ts";
import { type Fees, marketFees, mostCostOf } from "./fees.ts";
import { laneOf, withFreeLanes } from "./lanes.ts";
import { type Estimate, type Purse, RECENT_MS } from "./quotes.ts";
import { BATCH, countUnanswered, keyRests, type Situation, type Traffic, unminedIn } from "./situation.ts";

/** How long a quote that the balance does not cover is believed. */
const SHORT_OF_FUNDS_MS = 10_000;

/** Relayed deposits fill at most this much of the window, so that a settlement or a refund always finds room. */
const RELAY_SHARE = 3 / 4;

/** Nor do their gas limits add up to more than this. They use about half of it, which is a block, and all else waits. */
const RELAY_GAS_IN_FLIGHT = 50_000_000;

/** How many of one account's transactions every provider keeps. */
const SURELY_TAKEN = 16;

/** After the last of them was signed, deposits that wait for room have the nonces counted for this long. */
const COUNTING_MS = 3_000;

export interface Commitment {
  estimates: Estimate[];
  /** That of the first. The others follow it. */
  nonce: number;
  fees: Fees;
}

export type StartAction =
  | { kind: "look" }
  | { kind: "count" }
  | { kind: "quote"; calls: Call[] }
  | ({ kind: "commit" } & Commitment)
  | { kind: "testKey" };

export function planStarting(situation: Situation): StartAction[] {
  if (keyRests(situation)) return [];
  const count: StartAction[] = nextCountAt(situation) <= situation.now ? [{ kind: "count" }] : [];

  const free = freeCallsIn(situation);
  const calls = withinRoom(free, situation);
  // With no work left, nothing else would ever show that a key has recovered.
  if (calls.length === 0) return situation.keyRetryAt === undefined ? count : [{ kind: "testKey" }];
  if (isShortOfFunds(calls, situation)) return count;
  const readiest = withinRoom(withQuotedFirst(free, situation), situation);
  const steps = [commit(readiest, situation), quote(calls, situation)];
  return [...count, ...steps.filter((step) => step !== undefined)];
}

function commit(calls: Call[], situation: Situation): StartAction | undefined {
  const { purse } = situation.quotes;
  const commitment = purse && commitToAffordable(estimatesFor(calls, situation, RECENT_MS), purse, situation);
  if (!commitment) return undefined;
  return isNonceInDoubt(purse, situation) ? { kind: "look" } : { kind: "commit", ...commitment };
}

/** One wallet's deposits are simulated together, so a lane is asked about as a whole. */
function quote(calls: Call[], { quotes, syncedAt, now }: Situation): StartAction | undefined {
  const missing = calls.filter((call) => !quotes.estimateOf(call, now));
  if (missing.length === 0) return undefined;
  if (now - syncedAt >= RECENT_MS) return { kind: "look" };
  const lanes = new Set(missing.map(laneOf));
  return { kind: "quote", calls: calls.filter((call) => lanes.has(laneOf(call))) };
}

function isShortOfFunds(calls: Call[], situation: Situation): boolean {
  const { purse } = situation.quotes;
  const estimates = estimatesFor(calls, situation, SHORT_OF_FUNDS_MS);
  return purse !== undefined && estimates.length > 0 && !commitToAffordable(estimates, purse, situation);
}

/** A look takes several round trips, in which a flood of deposits would leave short blocks empty. A count takes one. */
export function nextCountAt(situation: Situation): number {
  const { stored, flights, blockMs, now } = situation;
  const last = unminedIn(situation).at(-1);
  if (!last || now - last.createdAt >= COUNTING_MS) return Infinity;
  const relays = stored.due.filter(({ kind }) => kind === "deposit").length;
  return relays > roomForRelays(situation) ? flights.lastCount.askedAt + blockMs : Infinity;
}

/**
 * A count below the nonces that have outcomes comes from a node that lags, or from a reorg that the index could not see.
 * After such a reorg, the call may be about to get its old transaction back. A look tells the two apart.
 */
function isNonceInDoubt(purse: Purse, { stored, view, now }: Situation): boolean {
  const next = nextNonceOf(stored);
  if (stored.inFlight.length > 0 || purse.noncesSpent >= next) return false;
  if (!view || view.noncesSpent < next) return true;
  return view.cursor.head.hash !== stored.cursor.head.hash && now - view.readAt >= RECENT_MS;
}

/** How many more transactions may be started now. */
export function roomIn(traffic: Traffic & { now: number }): number {
  const { flights, now } = traffic;
  const waiting = unminedIn(traffic);
  // Nothing behind a refused transaction can be mined, and what is not signed yet can still give way.
  if (waiting.some((transaction) => flights.broadcastOf(transaction)?.refusal)) return 0;
  return Math.min(Math.max(flights.windowAt(now) - waiting.length, 0), BATCH);
}

/** The calls that wait for no other, the most urgent first. */
function freeCallsIn({ stored, pacing, now }: Situation): Call[] {
  // A call that has just failed is passed over, so that one which can never succeed holds up no other.
  const ready = stored.due.filter((call) => !pacing.isDeferred(call, now));
  return withFreeLanes(ready, stored.inFlight);
}

/** Each replica has quotes for the requests that it took in. It signs those while it simulates the others. */
function withQuotedFirst(calls: Call[], { quotes, now }: Situation): Call[] {
  const quoted = new Set(calls.filter((call) => quotes.estimateOf(call, now)));
  return [...quoted, ...calls.filter((call) => !quoted.has(call))].sort(byUrgency);
}

/** As many of the calls as may be started now, from the first. */
function withinRoom(calls: Call[], situation: Situation): Call[] {
  const { flights } = situation;
  // A provider's cap shows only when it is hit. So a flood goes past it by no more than has been taken before.
  const ventured = Math.max(flights.mostTaken, SURELY_TAKEN) - countUnanswered(unminedIn(situation), situation);
  let relays = Math.min(roomForRelays(situation), ventured);
  const allowed = calls.filter(({ kind }) => kind !== "deposit" || relays-- > 0);
  return allowed.slice(0, roomIn(situation));
}

function roomForRelays(situation: Situation): number {
  const { flights, now } = situation;
  const relays = unminedIn(situation).filter(({ kind }) => kind === "deposit");
  const gas = relays.reduce((sum, { gas }) => sum + gas, 0);
  const byGas = Math.floor((RELAY_GAS_IN_FLIGHT - gas) / RELAY_GAS);
  const share = Math.max(Math.floor(flights.windowAt(now) * RELAY_SHARE), 1);
  return Math.min(share - relays.length, byGas);
}

/** Those of `calls` that have an estimate, unless they would overtake a more urgent one that has none. */
function estimatesFor(calls: Call[], { quotes, now }: Situation, maxAgeMs: number): Estimate[] {
  const estimateOf = (call: Call): Estimate | undefined => quotes.estimateOf(call, now, maxAgeMs);
  const missing = calls.find((call) => !estimateOf(call));
  const urgentEnough = calls.filter((call) => !missing || urgencyOf(call) <= urgencyOf(missing));
  return urgentEnough.flatMap((call) => estimateOf(call) ?? []);
}

/**
 * A node wants the balance to cover all that is in flight. Half of it is kept for raising fees. One transaction goes
 * whatever the balance: if the node refuses it, the games are told why they wait.
 */
function commitToAffordable(wanted: Estimate[], purse: Purse, situation: Situation): Commitment | undefined {
  const { stored, maxFeePerGas } = situation;
  const baseFee = BigInt(stored.cursor.head.baseFee);
  const fees = marketFees(baseFee, purse.tip, maxFeePerGas);
  const unpaid = stored.inFlight.filter(({ nonce }) => nonce >= purse.noncesSpent);
  let pledged = unpaid.reduce((sum, transaction) => sum + mostCostOf(transaction), 0n);

  const estimates: Estimate[] = [];
  for (const estimate of wanted) {
    const isAlone = unpaid.length === 0 && estimates.length === 0;
    pledged += BigInt(estimate.gas) * fees.maxFeePerGas;
    if (!isAlone && pledged > purse.balance / 2n) break;
    estimates.push(estimate);
  }
  // The chain's count is the higher one where the key has been used elsewhere.
  const nonce = Math.max(nextNonceOf(stored), purse.noncesSpent);
  return estimates.length > 0 ? { estimates, nonce, fees } : undefined;
}
