import type { OracleStatus } from "../protocol/documents.ts";
import { Problem } from "../protocol/problems.ts";
import { readCursor } from "../store/cursor.ts";
import type { StoreError } from "../store/store.ts";
import { readInFlight } from "../store/transactions.ts";
import type { Service } from "./context.ts";

/** An index that has not reached the chain for this long is no longer ready. */
const OUT_OF_TOUCH_MS = 60_000;
/** Nor is one with a call that the provider has lacked for this long. A node that only lags has mostly caught up by then. */
const LONGEST_DISPUTE_MS = 3_000;

/** Answers even while the index is catching up, which is when an operator wants it most. */
export function getStatus(service: Service): Promise<OracleStatus> {
  const { deployment, chain, referees, limits, indexer, setup } = service;
  return service.store.read(async (db) => {
    const cursor = await readCursor(db);
    const { operator, approver } = indexer.syncedAt > 0 ? cursor : setup;
    return {
      network: chain.network.name,
      ...deployment,
      token: setup.token,
      feeRecipient: setup.feeRecipient,
      operator,
      approver,
      referees,
      ...limits,
      readOnly: service.key?.address !== operator,
      relay: service.relay !== undefined && service.key?.address === operator,
      ready: cursor.whole && indexer.ageMs() < OUT_OF_TOUCH_MS && (indexer.disputedMs() ?? 0) < LONGEST_DISPUTE_MS,
      index: {
        activityCount: cursor.tip.serial,
        block: cursor.head.number,
        timestamp: cursor.head.timestamp,
        safeBlock: cursor.safeBlock,
        finalizedBlock: cursor.finalizedBlock,
      },
      pendingTransactions: (await readInFlight(db, operator)).length,
    };
  });
}

/** A database's own words can name its host or its user, so they go only to the log. */
export function storeUnavailable(error: StoreError | undefined): Problem {
  if (!error?.isLocked) return new Problem("store_unavailable", "The oracle cannot use its database.");
  const detail = "Another connection holds a lock on the oracle's database.";
  return new Problem("database_locked", detail);
}

/** Throws the reason why this oracle cannot do all of its work now. */
export async function requireReady(service: Service): Promise<void> {
  const { indexer, store, key } = service;
  const { ready } = await getStatus(service);
  // Reads can work while writes do not, as on a full disk.
  if (store.failure !== null) throw storeUnavailable(store.holdUp);
  if (!ready && store.holdUp) throw storeUnavailable(store.holdUp);
  if (!ready) throw new Problem("chain_unavailable", indexer.failure ?? "The index is still catching up.");
  if (key?.isFailing)
    throw new Problem("signer_unavailable", "The operator's key does not sign. The log has the reason.");
}
