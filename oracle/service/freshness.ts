// How current the index must be before it is used: whole for any answer, and fresh for a "no".
import { Problem } from "../protocol/problems.ts";
import { sleep } from "../protocol/time.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import { type Db, StoreError } from "../store/store.ts";
import type { Service } from "./context.ts";

const PATIENCE_MS = 5_000;
export const OLDEST_HEAD_MS = 3_000;

function unavailable(why: string): Problem {
  return new Problem("chain_unavailable", `The oracle has no current view of the chain. ${why}`);
}

/** Waits for a head that was read after this call and passes `isGood`. It gives up five seconds after `askedAt`. */
async function awaitHead({ indexer }: Service, askedAt: number, isGood: (cursor: Cursor) => boolean): Promise<void> {
  const done = new AbortController();
  const timeUp = sleep(askedAt + PATIENCE_MS - Date.now(), done.signal).then(
    () => "late" as const,
    () => "late" as const,
  );
  let why = "It is still catching up.";
  try {
    for (;;) {
      const pass = indexer.refresh().catch((error: unknown) => {
        if (error instanceof StoreError) throw error;
      });
      const cursor = await Promise.race([pass, timeUp]);
      if (cursor === "late") throw unavailable(indexer.failure ?? why);
      if (cursor && isGood(cursor)) return;
      if (cursor) why = `The latest block that it can get, ${cursor.head.number}, is too old.`;
    }
  } finally {
    done.abort();
  }
}

/** Brings the index to a head that was read after this call. */
export const catchUp = (service: Service, askedAt: number): Promise<void> => awaitHead(service, askedAt, () => true);

/** The same, and off `local` the head must be recent: a node that has stopped would otherwise pass for a quiet chain. */
export function catchUpToNow(service: Service, askedAt: number): Promise<void> {
  const { chain } = service;
  return awaitHead(service, askedAt, ({ head }) => {
    const recent = chain.network.name === "local" || head.timestamp * 1000 >= askedAt - OLDEST_HEAD_MS;
    if (!recent) chain.failOver();
    return recent;
  });
}

/** Runs queries on a whole index. During a first sync, or between a rollback and its repair, it waits for one. */
export async function withIndex<Value>(
  service: Service,
  mode: "read" | "write",
  queries: (db: Db, cursor: Cursor) => Promise<Value>,
): Promise<Value> {
  const askedAt = Date.now();
  for (;;) {
    const answer = await service.store[mode](async (db) => {
      const cursor = await readCursor(db);
      return cursor.whole && service.indexer.syncedAt > 0 ? { value: await queries(db, cursor) } : undefined;
    });
    if (answer) return answer.value;
    await catchUp(service, askedAt);
  }
}
