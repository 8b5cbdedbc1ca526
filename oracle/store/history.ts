import type { GameHistory } from "../games/document.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import type { TransactionDocument } from "../protocol/documents.ts";
import type { Cursor } from "./cursor.ts";
import { toPayout } from "./rows.ts";
import type { Db } from "./schema.ts";

const KINDS = {
  Opened: "open",
  Locked: "lock",
  Settled: "settle",
  Cancelled: "cancel",
  Refunded: "refund",
  Deposited: "deposit",
} as const satisfies Partial<Record<EscrowEvent["name"], TransactionDocument["kind"]>>;

/** A game's payouts and transactions. A deposit that a player sent for themselves is among its deposits instead. */
export async function readGameHistory(db: Db, gameId: bigint, cursor: Cursor): Promise<GameHistory> {
  const id = String(gameId);
  const payouts = await db
    .selectFrom("payments")
    .selectAll()
    .where("gameId", "=", id)
    .orderBy("serial")
    .orderBy("ordinal")
    .execute();
  const mined = await db
    .selectFrom("events")
    .leftJoin("attempts", "attempts.hash", "events.transactionHash")
    .select(["serial", "name", "transactionHash", "blockNumber", "sender", "nonce"])
    .distinct()
    .where("gameId", "=", id)
    .where("serial", "<=", cursor.tip.serial)
    .where("name", "!=", "Credited")
    .where((eb) => eb("name", "!=", "Deposited").or("nonce", "is not", null))
    .orderBy("serial")
    .execute();
  const unresolved = await db
    .selectFrom("transactions as t")
    .leftJoin("outcomes as o", (join) => join.onRef("o.sender", "=", "t.sender").onRef("o.nonce", "=", "t.nonce"))
    .select(["kind", "t.sender", "t.nonce"])
    .where("gameId", "=", id)
    .where("o.result", "is", null)
    .orderBy("t.nonce")
    .execute();
  // The index can see a transaction mined before the sender has noted it.
  const pending = unresolved.filter(
    ({ sender, nonce }) =>
      sender === cursor.operator && !mined.some((event) => event.sender === sender && event.nonce === nonce),
  );

  return {
    payouts: payouts.map(toPayout),
    transactions: [
      ...mined.map(({ name, transactionHash, blockNumber }) => ({
        kind: KINDS[name as keyof typeof KINDS],
        hash: transactionHash,
        blockNumber,
      })),
      ...pending.map(({ kind }) => ({ kind: kind as TransactionDocument["kind"], hash: null, blockNumber: null })),
    ],
  };
}
