// Referees' commitments. One comes before its game, whose id another referee may yet take. So each is kept by its signer.
import type { Address } from "viem";
import type { SignedCommitment } from "../protocol/commitment.ts";
import type { Db } from "./schema.ts";

export type HeldCommitment = SignedCommitment & { signer: Address };

export async function readCommitments(db: Db, gameIds: bigint[]): Promise<HeldCommitment[]> {
  const rows = await db.selectFrom("commitments").selectAll().where("gameId", "in", gameIds.map(String)).execute();
  return rows.map((row) => ({ ...row, gameId: BigInt(row.gameId) }));
}

export async function saveCommitment(db: Db, commitment: HeldCommitment): Promise<void> {
  const row = { ...commitment, gameId: String(commitment.gameId) };
  await db
    .insertInto("commitments")
    .values(row)
    .onConflict((conflict) => conflict.columns(["gameId", "signer"]).doUpdateSet(row))
    .execute();
}
