// The store's part in what a running oracle does by itself. No request shows its time, so it is run on the same database.
import { DAY_SECONDS } from "../../../oracle/feed/notices.ts";
import { escrowState, readCursor } from "../../../oracle/store/cursor.ts";
import { insertEvents } from "../../../oracle/store/events.ts";
import { readFactsOfAll } from "../../../oracle/store/facts.ts";
import { project, rollBack } from "../../../oracle/store/projections.ts";
import { findGamesWithWork } from "../../../oracle/store/search.ts";
import type { Db, Store } from "../../../oracle/store/store.ts";
import { readInFlight } from "../../../oracle/store/transactions.ts";
import * as watch from "../../../oracle/store/watch.ts";
import type { Hex } from "viem";
import { PASSES } from "./fixture.ts";

/** Does some work, and returns its milliseconds. */
export type Timed = () => Promise<number>;

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

const WATCH: Record<string, (db: Db) => Promise<unknown>> = {
  async "the watch's, over the games"(db) {
    const escrow = escrowState(await readCursor(db));
    await watch.countPendingDeliveries(db);
    await readInFlight(db, escrow.operator);
    const nearAnEnd = await watch.findGamesNearAnEnd(db, escrow.timestamp, DAY_SECONDS);
    await readFactsOfAll(db, [...nearAnEnd, ...(await findGamesWithWork(db, escrow))], escrow);
  },
  "the watch's, over the debts": watch.readOwed,
  async "the watch's first, over the key's uses"(db) {
    const { operator, tip } = await readCursor(db);
    const { nonce = 0, signedAtBlock = 0 } = (await watch.findTransactionBefore(db, operator, Date.now())) ?? {};
    await watch.findForeignCalls(db, await watch.lastCallBy(db, signedAtBlock), tip.serial, signedAtBlock);
    await watch.readAttemptsFrom(db, operator, nonce);
  },
};

class Undone extends Error {}

/** Takes the last call out of the index and puts it back, in a write that is then undone. */
async function timeLastCall(store: Store): Promise<{ out: number; back: number }> {
  const times = { out: NaN, back: NaN };
  await store
    .write(async (db) => {
      let cursor = await readCursor(db);
      const { serial } = cursor.tip;
      const rows = await db.selectFrom("events").selectAll().where("serial", "=", serial).execute();
      const logs = rows.map((row) => ({ ...row, topics: row.topics.split(",") as Hex[] }));
      times.out = await timed(async () => (cursor = await rollBack(db, cursor, serial - 1)));
      times.back = await timed(async () => {
        await insertEvents(db, logs);
        await project(db, cursor, serial, { whole: true }, []);
      });
      throw new Undone();
    })
    .catch((error: unknown) => {
      if (!(error instanceof Undone)) throw error;
    });
  return times;
}

export function passesOn(store: Store): Record<string, Timed> {
  const reads = Object.entries({ ...PASSES, ...WATCH });
  return {
    ...Object.fromEntries(reads.map(([name, pass]) => [name, () => timed(() => store.read(pass))])),
    "the index's write of a new block": async () => (await timeLastCall(store)).back,
    "the index's write of a reorg": async () => (await timeLastCall(store)).out,
  };
}
