// Situations for the sender's plan. In each, the nonces up to 4 have outcomes, and the index is at block 101.
import { Flights } from "../../oracle/sender/flights.ts";
import { Pacing } from "../../oracle/sender/pacing.ts";
import { Quotes } from "../../oracle/sender/quotes.ts";

export const NOW = 1_000_000;
export const GAS = 100_000;

export const callOf = (gameId, kind = "open", wallet = "wallet") => ({
  gameId: BigInt(gameId),
  kind,
  cause: kind === "deposit" ? `deposit:${wallet}:0` : kind,
  args: [gameId],
});

const cursorAt = (block, baseFee = 1) => ({ epoch: 0, head: { number: block, hash: `0x${block}`, baseFee } });

export const viewOf = (noncesSpent, { block = 101, baseFee, readAt = NOW } = {}) => ({
  cursor: cursorAt(block, baseFee),
  noncesSpent,
  readAt,
});

export function quotesOf(calls, { noncesSpent = 5, balance = 10n ** 18n, at = NOW } = {}) {
  const quotes = new Quotes();
  const estimates = calls.map((call) => ({ call, gas: GAS }));
  quotes.answer(quotes.ask(calls, at), estimates, { noncesSpent, balance, tip: 0n }, at);
  return quotes;
}

/** Signed at block 100. */
export function flightOf(nonce, { call = callOf(1000 + nonce), ageMs = 0, gas = GAS } = {}) {
  const signedAt = NOW - ageMs;
  const attempt = { hash: `0x${nonce}`, signedAt, signedAtBlock: 100, maxFeePerGas: "2", maxPriorityFeePerGas: "0" };
  return { ...call, gameId: String(call.gameId), nonce, gas, createdAt: signedAt, attempts: [attempt] };
}

/** With `sent`, this process has broadcast all that is in flight, and that is how it went. */
export function situation({
  inFlight = [],
  due = [],
  sent,
  window = 256,
  startedAt = 0,
  lookedAt = NOW,
  progressAt = 0,
  mostTaken = 0,
  lastCount = { noncesSpent: 0, askedAt: NOW },
  ...rest
}) {
  const flights = new Flights(window, startedAt);
  if (sent) for (const one of inFlight) Object.assign(flights.sending(one, 5, NOW), { isAnswered: true }, sent);
  Object.assign(flights, { progressAt, mostTaken, lastCount, lastLook: { startedAt: lookedAt, endedAt: lookedAt } });
  return {
    stored: { cursor: cursorAt(101), inFlight, due, lastOutcome: { nonce: 4, blockNumber: 95 } },
    flights,
    quotes: new Quotes(),
    pacing: new Pacing(60_000),
    syncedAt: NOW,
    maxFeePerGas: 1_000n,
    blockMs: 200,
    now: NOW,
    ...rest,
  };
}

export const kindsOf = ({ actions }) => actions.map(({ kind }) => kind);
