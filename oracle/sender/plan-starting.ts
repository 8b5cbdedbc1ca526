// The half of the plan that starts transactions: which calls get the next nonces, and at what fees.
import { RELAY_GAS } from "../games/relay.ts";
import { type Call, isSameCall, urgencyOf } from "../games/work.ts";
import { type InFlight, nextNonceOf, type Queue } from "../store/transactions.ts";
import { type Fees, marketFees, mostCostOf } from "./fees.ts";
import { withFreeLanes } from "./lanes.ts";
import { BATCH, countUnanswered, type Estimate, keyRests, type Quote, type Situation, waitingIn } from "./situation.ts";

/** An index this recent is good enough to simulate at, and a quote this recent is good enough to sign by. */
const RECENT_MS = 1_000;

/** How long a quote that the balance does not cover is believed. */
const SHORT_OF_FUNDS_MS = 10_000;

/** Relayed deposits fill at most this much of the window, so that a settlement or a refund always finds room. */
const RELAY_SHARE = 3 / 4;

/** Nor do their gas limits add up to more than this. They use about half of it, which is a block, and all else waits. */
const RELAY_GAS_IN_FLIGHT = 50_000_000;

/** How many of one account's transactions every provider keeps. */
const SURELY_TAKEN = 16;

export interface Commitment {
  estimates: Estimate[];
  /** That of the first. The others follow it. */
  nonce: number;
  fees: Fees;
}

export type StartAction =
  { kind: "look" } | { kind: "quote"; calls: Call[] } | ({ kind: "commit" } & Commitment) | { kind: "testKey" };

export function planStarting(situation: Situation): StartAction[] {
  const { stored, quote, syncedAt, keyRetryAt, now } = situation;
  if (keyRests(situation)) return [];

  const calls = choose(situation);
  // With no work left, nothing else would ever show that a key has recovered.
  if (calls.length === 0) return keyRetryAt === undefined ? [] : [{ kind: "testKey" }];

  const estimates = quote?.epoch === stored.cursor.epoch ? estimatesFor(calls, quote) : [];
  if (quote && estimates.length > 0) {
    const ageMs = now - quote.receivedAt;
    const commitment = commitToAffordable(estimates, quote, situation);
    if (!commitment && ageMs < SHORT_OF_FUNDS_MS) return [];
    if (commitment && ageMs < RECENT_MS)
      return isNonceInDoubt(quote, situation) ? [{ kind: "look" }] : [{ kind: "commit", ...commitment }];
  }
  return now - syncedAt < RECENT_MS ? [{ kind: "quote", calls }] : [{ kind: "look" }];
}

/**
 * A count below the nonces that have outcomes comes from a node that lags, or from a reorg that the index could not see.
 * After such a reorg, the call may be about to get its old transaction back. A look tells the two apart.
 */
function isNonceInDoubt({ purse }: Quote, { stored, view, now }: Situation): boolean {
  const next = nextNonceOf(stored);
  if (stored.inFlight.length > 0 || purse.noncesSpent >= next) return false;
  if (!view || view.noncesSpent < next) return true;
  return view.cursor.head.hash !== stored.cursor.head.hash && now - view.readAt >= RECENT_MS;
}

/** How many more transactions may be started now. */
export function roomIn(situation: Pick<Situation, "view" | "flights" | "now"> & { stored: Queue }): number {
  const { flights, now } = situation;
  const waiting = waitingIn(situation);
  // Nothing behind a refused transaction can be mined, and what is not signed yet can still give way.
  if (waiting.some((transaction) => flights.broadcastOf(transaction)?.refusal)) return 0;
  return Math.min(Math.max(flights.windowAt(now) - waiting.length, 0), BATCH);
}

/** The calls that should go next, the most urgent first. */
function choose(situation: Situation): Call[] {
  const { stored, pacing, now } = situation;
  // A call that has just failed is passed over, so that one which can never succeed holds up no other.
  const ready = stored.due.filter((call) => !pacing.isDeferred(call, now));
  let relays = roomForRelays(waitingIn(situation), situation);
  const allowed = withFreeLanes(ready, stored.inFlight).filter(({ kind }) => kind !== "deposit" || relays-- > 0);
  return allowed.slice(0, roomIn(situation));
}

function roomForRelays(waiting: InFlight[], situation: Situation): number {
  const { flights, now } = situation;
  const relays = waiting.filter(({ kind }) => kind === "deposit");
  const gas = relays.reduce((sum, { gas }) => sum + gas, 0);
  const byGas = Math.floor((RELAY_GAS_IN_FLIGHT - gas) / RELAY_GAS);

  const share = Math.max(Math.floor(flights.windowAt(now) * RELAY_SHARE), 1);
  // A provider's cap shows only when it is hit. So a flood goes past it by no more than has been taken before.
  const ventured = Math.max(flights.mostTaken, SURELY_TAKEN);
  return Math.min(share - relays.length, byGas, ventured - countUnanswered(waiting, situation));
}

/** Those of `calls` that the quote covers, unless they would overtake a more urgent one that it does not. */
function estimatesFor(calls: Call[], { estimates }: Quote): Estimate[] {
  const estimateOf = (call: Call): Estimate | undefined => estimates.find((one) => isSameCall(one.call, call));
  const missing = calls.find((call) => !estimateOf(call));
  const inTurn = calls.filter((call) => !missing || urgencyOf(call) <= urgencyOf(missing));
  return inTurn.flatMap((call) => estimateOf(call) ?? []);
}

/**
 * A node wants the balance to cover all that is in flight. Half of it is kept for raising fees. One transaction goes
 * whatever the balance: if the node refuses it, the games are told why they wait.
 */
function commitToAffordable(wanted: Estimate[], { purse }: Quote, situation: Situation): Commitment | undefined {
  const { stored, maxFeePerGas } = situation;
  const fees = marketFees(BigInt(stored.cursor.head.baseFee), purse.tip, maxFeePerGas);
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
