import { receiptOf } from "../games/receipt.ts";
import type { Receipt } from "../protocol/receipt.ts";
import { escrowState } from "../store/cursor.ts";
import { readEvents, readRotations } from "../store/events.ts";
import { readFacts } from "../store/facts.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { WATCHED_MS } from "./games.ts";

export function getReceipt(service: Service, gameId: bigint): Promise<Receipt> {
  service.indexer.nudge(WATCHED_MS);
  return withIndex(service, "read", async (db, cursor) => {
    const { messages, escrow } = await readFacts(db, gameId, escrowState(cursor));
    const rotations = await readRotations(db, cursor.tip.serial);
    const ofGame = await readEvents(db, 0, cursor.tip.serial, gameId);
    return receiptOf({
      ...service.deployment,
      token: service.setup.token,
      gameId,
      events: [...rotations, ...ofGame],
      messages,
      timestamp: escrow.timestamp,
    });
  });
}
