import type { Address } from "viem";
import { receiptOf } from "../games/receipt.ts";
import type { Receipt } from "../protocol/receipt.ts";
import type { Deployment } from "../protocol/typed-data.ts";
import { type Cursor, escrowState } from "./cursor.ts";
import { readEvents, readRotations } from "./events.ts";
import { readFacts } from "./facts.ts";
import type { Db } from "./schema.ts";

/** A game's receipt, as of the cursor. */
export async function readReceipt(
  db: Db,
  cursor: Cursor,
  subject: Deployment & { token: Address; gameId: bigint },
): Promise<Receipt> {
  const { messages, escrow } = await readFacts(db, subject.gameId, escrowState(cursor));
  const rotations = await readRotations(db, cursor.tip.serial);
  const ofGame = await readEvents(db, 0, cursor.tip.serial, subject.gameId);
  return receiptOf({ ...subject, events: [...rotations, ...ofGame], messages, timestamp: escrow.timestamp });
}
