import type { GameHistory } from "../games/document.ts";
import type { EscrowEvent } from "../games/ledger.ts";
import type { TransactionDocument } from "../protocol/documents.ts";
import { readAnnouncements } from "./announcements.ts";
import { readCommitments } from "./commitments.ts";
import type { Cursor } from "./cursor.ts";
import { toPayout } from "./rows.ts";
import type { Db } from "./schema.ts";
import { readUnresolved } from "./transactions.ts";

const KINDS = {
  Opened: "open",
  Locked: "lock",
  Settled: "settle",
  Cancelled: "cancel",
  Refunded: "refund",
  Deposited: "deposit",
} as const satisfies Partial<Record<EscrowEvent["name"], TransactionDocument["kind"]>>;

/** Each game's announcement, payouts and transactions. A deposit that a player sent for themselves is among its deposits instead. */
export async function readGameHistories(db: Db, gameIds: bigint[], cursor: Cursor): Promise<GameHistory[]> {
  if (gameIds.length === 0) return [];
  const ids = gameIds.map(String);
  const payouts = await db
    .selectFrom("payments")
    .selectAll()
    .where("gameId", "in", ids)
    .orderBy("serial")
    .orderBy("ordinal")
    .execute();
  const mined = await db
    .selectFrom("events")
    .leftJoin("attempts", "attempts.hash", "events.transactionHash")
    .select(["gameId", "serial", "name", "transactionHash", "blockNumber", "sender", "nonce"])
    .distinct()
    .where("gameId", "in", ids)
    .where("serial", "<=", cursor.tip.serial)
    .where("name", "!=", "Credited")
    .where((eb) => eb("name", "!=", "Deposited").or("nonce", "is not", null))
    .orderBy("serial")
    .execute();
  const unresolved = await readUnresolved(db, gameIds);
  // The index can see a transaction mined before the sender has noted it.
  const pending = unresolved.filter(
    ({ sender, nonce }) =>
      sender === cursor.operator && !mined.some((event) => event.sender === sender && event.nonce === nonce),
  );

  const announcements = await readAnnouncements(db, gameIds);
  const commitments = await readCommitments(db, gameIds);

  return ids.map((id) => {
    const announced = announcements.get(BigInt(id));
    const isHere = ({ gameId }: { gameId: string | null }): boolean => gameId === id;
    return {
      announcement: announced && { ...announced.message, signature: announced.signature },
      commitments: commitments.filter(({ gameId }) => String(gameId) === id),
      payouts: payouts.filter(isHere).map(toPayout),
      transactions: [
        ...mined.filter(isHere).map(({ name, transactionHash, blockNumber }) => ({
          kind: KINDS[name as keyof typeof KINDS],
          hash: transactionHash,
          blockNumber,
        })),
        ...pending
          .filter(isHere)
          .map(({ kind }) => ({ kind: kind as TransactionDocument["kind"], hash: null, blockNumber: null })),
      ],
    };
  });
}
