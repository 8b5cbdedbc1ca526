// The transfers that people want back, and the returns that the chain shows. A request's status follows from both.
import { type SelectQueryBuilder, sql } from "kysely";
import type { Address, Hex } from "viem";
import type { EscrowEvent } from "../games/ledger.ts";
import type { Return, ReturnDocument } from "../protocol/returns.ts";
import { insertAll } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

type ReturnRow = Pick<Tables["returns"], keyof Return>;
type RequestRow = Tables["return_requests"] & { transactionHash: Hex | null };

const returnRow = ({ transferHash, transferIndex, asset, wallet, amount }: Return): ReturnRow => ({
  transferHash,
  transferIndex: String(transferIndex),
  asset,
  wallet,
  amount: String(amount),
});

const toReturn = ({ transferHash, transferIndex, asset, wallet, amount }: ReturnRow): Return => ({
  transferHash,
  transferIndex: BigInt(transferIndex),
  asset,
  wallet,
  amount: BigInt(amount),
});

const requestRow = (message: Return): Tables["return_requests"] => ({
  ...returnRow(message),
  receivedAt: Date.now(),
  signer: null,
  signature: null,
});

export async function projectReturns(db: Db, events: EscrowEvent[]): Promise<void> {
  const rows = events
    .filter((event) => event.name === "Returned")
    .map((event) => {
      const { serial, blockNumber, timestamp, transactionHash } = event;
      return { ...returnRow(event), serial, blockNumber, timestamp, transactionHash };
    });
  await insertAll(db, rows, (chunk) => db.insertInto("returns").values(chunk));
}

/** All of one token that has been returned. */
export async function sumReturned(db: Db, asset: Address): Promise<bigint> {
  const rows = await db.selectFrom("returns").select("amount").where("asset", "=", asset).execute();
  return rows.reduce((sum, { amount }) => sum + BigInt(amount), 0n);
}

/** None of them may be stored yet. */
export const insertRequests = (db: Db, messages: Return[]): Promise<void> =>
  insertAll(db, messages.map(requestRow), (chunk) => db.insertInto("return_requests").values(chunk));

/** It takes the place of an earlier approval, as after a rotation, or a change of a Safe's owners. */
export async function saveApproval(db: Db, message: Return, signer: Address, signature: Hex): Promise<void> {
  const approved = { ...returnRow(message), signer, signature };
  await db
    .insertInto("return_requests")
    .values({ ...requestRow(message), ...approved })
    .onConflict((conflict) => conflict.columns(["transferHash", "transferIndex"]).doUpdateSet(approved))
    .execute();
}

/** Each request, with the hash of its return where there is one. */
function requests(db: Db): SelectQueryBuilder<{ request: RequestRow }, "request", RequestRow> {
  const joined = sql<RequestRow>`(
    select return_requests.*, "transactionHash"
    from return_requests left join returns using ("transferHash", "transferIndex"))`;
  return db.selectFrom(joined.as("request")).selectAll();
}

/** An approval counts only while its signer is the approver. */
function toDocument(row: RequestRow, approver: Address): ReturnDocument {
  const { signer, transactionHash } = row;
  const unfinished = signer === approver ? "returning" : "awaiting_approval";
  return { ...toReturn(row), status: transactionHash ? "returned" : unfinished, transactionHash };
}

/** Those of one transaction, in its order. */
export async function readRequestsOf(db: Db, transferHash: Hex, approver: Address): Promise<ReturnDocument[]> {
  const rows = await requests(db).where("transferHash", "=", transferHash).execute();
  return rows.map((row) => toDocument(row, approver)).sort((a, b) => Number(a.transferIndex - b.transferIndex));
}

/** The largest that have not gone back yet. So no number of small ones can push a larger one out of sight. */
export async function readUnreturned(db: Db, approver: Address, limit: number): Promise<ReturnDocument[]> {
  const rows = await requests(db)
    .where("transactionHash", "is", null)
    .orderBy(sql`length(amount)`, "desc")
    .orderBy("amount", "desc")
    .orderBy("receivedAt")
    .limit(limit)
    .execute();
  return rows.map((row) => toDocument(row, approver));
}

/** Those that the operator has to send. */
export async function findApproved(db: Db, approver: Address): Promise<{ message: Return; signature: Hex }[]> {
  const rows = await requests(db).where("signer", "=", approver).where("transactionHash", "is", null).execute();
  return rows.map((row) => ({ message: toReturn(row), signature: row.signature as Hex }));
}
