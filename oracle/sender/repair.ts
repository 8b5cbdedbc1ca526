// Getting nonces moving again: after a reorg, and when a bid is too low.
import { zeroAddress } from "viem";
import { claimFor } from "../games/work.ts";
import { readCursor } from "../store/cursor.ts";
import {
  forgetOutcomesFrom,
  type InFlight,
  insertAttempts,
  insertTransactions,
  latestAttempt,
  readInFlight,
  readQueue,
} from "../store/transactions.ts";
import { readPurse, type SenderContext, signAttempts, signCalls } from "./context.ts";
import { marketFees, replacementsFor } from "./fees.ts";
import type { ChainView } from "./flights.ts";
import { isUndone } from "./plan-following.ts";
import type { Stored } from "./situation.ts";

const FILLER_GAS = 100_000;

/**
 * Puts the transactions whose nonces a reorg gave back in flight again. The index sees no such thing where the calls
 * had left no events. Returns false where the view has turned out to be the one that is behind.
 */
export function reopen({ store, operator }: SenderContext, view: ChainView): Promise<boolean> {
  return store.write(async (db) => {
    if (!isUndone(view, await readQueue(db, operator.address), await readCursor(db))) return false;
    await forgetOutcomesFrom(db, operator.address, view.noncesSpent);
    return true;
  });
}

/**
 * Spends a nonce that a reorg gave back, and that this database never signed, as after a restore or a use of the key
 * elsewhere. Every later one would wait for it for ever. It goes on a claim for the zero address, so nothing moves.
 */
export async function fill(context: SenderContext, { cursor, noncesSpent: nonce }: ChainView): Promise<InFlight[]> {
  const { chain, store, operator, maxFeePerGas, log } = context;
  const tip = await chain.client.estimateMaxPriorityFeePerGas();
  const fees = marketFees(BigInt(cursor.head.baseFee), tip, maxFeePerGas);
  const filler = await signCalls(context, [{ call: claimFor(zeroAddress), gas: FILLER_GAS }], nonce, fees, cursor.head);

  return store.write(async (db) => {
    const { inFlight, lastOutcome } = await readQueue(db, operator.address);
    const isGap = inFlight[0] && nonce < inFlight[0].nonce && nonce > (lastOutcome?.nonce ?? -1);
    if (!isGap || (await readCursor(db)).epoch !== cursor.epoch) return [];
    await insertTransactions(db, filler);
    log.warn({ nonce }, "filling a nonce that a reorg gave back, with a call that will revert");
    return filler;
  });
}

/** Stores another attempt, with higher fees, for those that the ceiling and the balance allow. Returns those. */
export async function replace(
  context: SenderContext,
  stuck: InFlight[],
  { cursor: { head } }: ChainView,
  { inFlight }: Stored,
): Promise<InFlight[]> {
  const { store, operator, maxFeePerGas, log } = context;
  const purse = await readPurse(context);
  const bids = replacementsFor(stuck, inFlight, { ...purse, baseFee: BigInt(head.baseFee), ceiling: maxFeePerGas });
  if (bids.length === 0) return [];
  const signed = await signAttempts(context, bids, head);

  const replaced = await store.write(async (db) => {
    const current = await readInFlight(db, operator.address);
    // Another replica may have replaced or resolved it meanwhile.
    const isNext = ({ nonce, attempts }: InFlight): boolean =>
      current.some((one) => one.nonce === nonce && one.attempts.length === attempts.length - 1);
    const wanted = signed.filter(isNext);
    await insertAttempts(db, wanted.map(latestAttempt));
    return wanted;
  });
  for (const transaction of replaced) {
    const { gameId, nonce } = transaction;
    log.warn({ gameId, nonce, maxFeePerGas: latestAttempt(transaction).maxFeePerGas }, "replacing a stuck transaction");
  }
  return replaced;
}
