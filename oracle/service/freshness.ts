// How current the index must be before it is used: whole for any answer, and fresh for a "no".
import { BaseError } from "viem";
import { Problem } from "../protocol/problems.ts";
import { sleep } from "../protocol/time.ts";
import { chainErrorOf } from "../rpc/errors.ts";
import { type Cursor, readCursor } from "../store/cursor.ts";
import { type Db, StoreError } from "../store/store.ts";
import type { Service } from "./context.ts";

const PATIENCE_MS = 5_000;
export const OLDEST_HEAD_MS = 3_000;

function unavailable(why: string): Problem {
  return new Problem("chain_unavailable", `The oracle has no current view of the chain. ${why}`);
}

/** Why no pass has brought a good head in time. `failed` is the error of the last pass that ended meanwhile. */
function causeOfDelay({ store, indexer }: Service, failed: unknown, why: string): unknown {
  // An error of viem's that holds no ChainError is an answer that could not be decoded.
  const isChains = chainErrorOf(failed) !== undefined || failed instanceof BaseError;
  return (isChains ? undefined : (failed ?? store.holdUp)) ?? unavailable(indexer.failure ?? why);
}

/** Waits for a head, and gives up five seconds after `askedAt`. */
async function awaitHead(service: Service, askedAt: number, isGood: (cursor: Cursor) => boolean): Promise<void> {
  const done = new AbortController();
  const timeUp = sleep(askedAt + PATIENCE_MS - Date.now(), done.signal).then(
    () => "late" as const,
    () => "late" as const,
  );
  let why = "It is still catching up.";
  let failed: unknown;
  try {
    for (;;) {
      const pass = service.indexer.refresh().catch((error: unknown) => {
        if (error instanceof StoreError) throw error;
        failed = error;
      });
      const cursor = await Promise.race([pass, timeUp]);
      if (cursor === "late") throw causeOfDelay(service, failed, why);
      if (!cursor) continue;
      if (isGood(cursor)) return;
      failed = undefined;
      why = `The latest block that it can get, ${cursor.head.number}, is too old.`;
    }
  } finally {
    done.abort();
  }
}

/** Brings the index to a head that was read after this call. */
export async function catchUp(service: Service, askedAt = Date.now()): Promise<void> {
  await awaitHead(service, askedAt, () => true);
}

/** As `catchUp`, and off `local` the head must be recent: a node that has stopped would otherwise pass for a quiet chain. */
export async function catchUpToNow(service: Service, askedAt: number): Promise<void> {
  const { chain } = service;
  function isRecent({ head }: Cursor): boolean {
    const recent = chain.network.name === "local" || head.timestamp * 1000 >= askedAt - OLDEST_HEAD_MS;
    if (!recent) chain.failOver();
    return recent;
  }
  await awaitHead(service, askedAt, isRecent);
}

/** Runs queries on a whole index. During a first sync, or between a rollback and its repair, it waits for one. */
export async function withIndex<Value>(
  service: Service,
  mode: "read" | "readPromptly" | "readAtLength" | "write",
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
