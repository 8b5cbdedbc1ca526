import type { Receipt } from "../protocol/receipt.ts";
import { readReceipt } from "../store/receipts.ts";
import type { Service } from "./context.ts";
import { withIndex } from "./freshness.ts";
import { WATCHED_MS } from "./games.ts";

export function getReceipt(service: Service, gameId: bigint): Promise<Receipt> {
  service.indexer.nudge(WATCHED_MS);
  const subject = { ...service.deployment, token: service.setup.token, gameId };
  return withIndex(service, "read", (db, cursor) => readReceipt(db, cursor, subject));
}
