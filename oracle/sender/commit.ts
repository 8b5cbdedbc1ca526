// From calls that have a quote to transactions that are stored.
import { readCursor } from "../store/cursor.ts";
import { type InFlight, insertTransactions, nextNonceOf, readQueue } from "../store/transactions.ts";
import { type SenderContext, signCalls } from "./context.ts";
import { keepDue } from "./due.ts";
import { withFreeLanes } from "./lanes.ts";
import type { Commitment } from "./plan-starting.ts";
import type { Stored } from "./situation.ts";

/**
 * Signs the calls outside the lock. Inside it, decides again, since a message or another replica may have come between.
 * Returns what it has stored: all up to the first that is no longer wanted, since a nonce cannot be left out.
 */
export async function commit(context: SenderContext, commitment: Commitment, seen: Stored): Promise<InFlight[]> {
  const { store, operator, log } = context;
  const { estimates, nonce, fees } = commitment;
  const signed = await signCalls(context, estimates, nonce, fees, seen.cursor.head);

  const stored = await store.write(async (db) => {
    const cursor = await readCursor(db);
    const isSameChain = cursor.whole && cursor.epoch === seen.cursor.epoch && cursor.operator === operator.address;
    const queue = await readQueue(db, operator.address);
    if (!isSameChain || nextNonceOf(queue) !== nextNonceOf(seen)) return [];

    const calls = estimates.map(({ call }) => call);
    const due = await keepDue(db, cursor, withFreeLanes(calls, queue.inFlight));
    const unwanted = calls.findIndex((call) => !due.includes(call));
    const wanted = unwanted === -1 ? signed : signed.slice(0, unwanted);
    await insertTransactions(db, wanted);
    return wanted;
  });
  for (const { gameId, kind, nonce } of stored) log.info({ gameId, kind, nonce }, "sending a transaction");
  return stored;
}
