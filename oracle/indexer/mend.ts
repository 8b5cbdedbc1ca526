// The last defence against a lost log. The walk checks each call before it is stored, but it can be fooled by a
// provider that loses a refund and its transfer together, and a database may be older than that check. So where the
// contract's state contradicts the index, the payouts in question are read again from their receipts.
import type { EscrowLog } from "../escrow/logs.ts";
import { groupIntoCalls } from "../escrow/walk.ts";
import { readByReceipt } from "../escrow/whole.ts";
import { readCursor } from "../store/cursor.ts";
import { readRefundsInDoubt } from "../store/events.ts";
import { addLostEvents } from "../store/projections.ts";
import type { SyncContext } from "./sync.ts";

/** Checks the refunds of one game, or of every game that still holds a deposit. Returns whether any log was missing. */
export async function mend(context: SyncContext, gameId?: bigint): Promise<boolean> {
  const { store, log } = context;
  const { seen, stored } = await store.read(async (db) => {
    const seen = await readCursor(db);
    return { seen, stored: seen.whole ? await readRefundsInDoubt(db, seen.tip.serial, gameId) : [] };
  });

  const lost: EscrowLog[] = [];
  for (const [serial, known] of Map.groupBy(stored, (event) => event.serial)) {
    const inReceipt = await readByReceipt(context, known as [EscrowLog, ...EscrowLog[]]);
    const whole = groupIntoCalls(inReceipt ?? []).get(serial)?.logs ?? [];
    lost.push(...whole.filter(({ logIndex }) => !known.some((event) => event.logIndex === logIndex)));
  }
  if (lost.length === 0) return false;

  await store.write(async (db) => {
    const cursor = await readCursor(db);
    if (cursor.epoch === seen.epoch) await addLostEvents(db, cursor, lost);
  });
  log.warn({ logs: lost.length }, "mended the index, which a provider had left without some logs");
  return true;
}
