// One wallet's money, game by game.
import type { Address } from "viem";
import { type ChainGame, type Deposit, depositKey } from "../games/ledger.ts";
import { type Stake, type Takings, takingsOf } from "../games/takings.ts";
import { UNCLAIMED } from "./conditions.ts";
import { inChunks, toDeposit, toGame, toPayout } from "./rows.ts";
import type { Db } from "./schema.ts";

/** Up to `limit` of a wallet's deposits, newest first, from before the call `after`. */
export async function findDepositsOf(db: Db, wallet: Address, after: number, limit: number): Promise<Deposit[]> {
  const rows = await db
    .selectFrom("deposits")
    .selectAll()
    .where("wallet", "=", wallet)
    .where("serial", "<", after)
    .orderBy("serial", "desc")
    .limit(limit)
    .execute();
  return rows.map(toDeposit);
}

/** For each deposit, in order. `now` is the chain's time. */
export async function readTakings(db: Db, deposits: Stake[], now: number): Promise<Takings[]> {
  const gameIds = [...new Set(deposits.map(({ gameId }) => String(gameId)))];
  const games = await inChunks(gameIds, (ids) =>
    db.selectFrom("games").selectAll().where("gameId", "in", ids).execute(),
  );
  const payouts = await inChunks(gameIds, (ids) =>
    db.selectFrom("payments").selectAll().where("gameId", "in", ids).execute(),
  );
  const gamesById = new Map(games.map(toGame).map((game) => [game.gameId, game]));
  const payoutsByKey = Map.groupBy(payouts.map(toPayout), ({ gameId, wallet }) => depositKey(gameId, wallet));
  return deposits.map((deposit) => {
    const own = payoutsByKey.get(depositKey(deposit.gameId, deposit.wallet)) ?? [];
    return takingsOf(gamesById.get(deposit.gameId) as ChainGame, deposit, own, now);
  });
}

/** All that waits for the wallet to claim it, from every game. */
export async function readCredit(db: Db, wallet: Address): Promise<bigint> {
  const rows = await db.selectFrom("payments").select("amount").where(UNCLAIMED).where("wallet", "=", wallet).execute();
  return rows.reduce((sum, { amount }) => sum + BigInt(amount), 0n);
}
