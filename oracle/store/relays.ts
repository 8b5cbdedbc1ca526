// Deposits to relay. A row never changes: how far it has come is read from the transactions and the failures.
import { sql } from "kysely";
import type { Address } from "viem";
import type { EscrowState } from "../games/facts.ts";
import { type QueuedRelay, type Relay, relayCause, type RelayRequest } from "../games/relay.ts";
import { isLive } from "./conditions.ts";
import { nextId } from "./facts.ts";
import type { Db } from "./schema.ts";

const STATE = sql<Relay["state"]>`coalesce(
  (select case when result <> 'succeeded' then 'failed' else 'sent' end
    from transactions left join outcomes using (sender, nonce)
    where transactions."gameId" = relays."gameId" and transactions.cause = relays.cause),
  (select 'dropped' from failures where failures."gameId" = relays."gameId" and failures.cause = relays.cause limit 1),
  'waiting')`;

const COLUMNS = ["gameId", "wallet", "validBefore", "signature", STATE.as("state")] as const;

type Row = Omit<Relay, "gameId" | "validBefore"> & { gameId: string; validBefore: string };

const toRelay = (row: Row): Relay => ({ ...row, gameId: BigInt(row.gameId), validBefore: BigInt(row.validBefore) });

/** In the order of their acceptance. */
export async function readRelays(db: Db, gameId: bigint): Promise<Relay[]> {
  const rows = await db
    .selectFrom("relays")
    .select(COLUMNS)
    .where("gameId", "=", String(gameId))
    .orderBy("id")
    .execute();
  return rows.map(toRelay);
}

/** Those that may be due, in the order of their acceptance. */
export async function findWaitingRelays(db: Db, { timestamp }: EscrowState): Promise<QueuedRelay[]> {
  const rows = await db
    .selectFrom("relays")
    .select([...COLUMNS, sql<string>`(select "buyIn" from games where games."gameId" = relays."gameId")`.as("buyIn")])
    .where(
      sql<boolean>`"gameId" in (select "gameId" from games where ${isLive(timestamp, "open")})
        and not exists (select 1 from messages where messages."gameId" = relays."gameId" and type = 'Cancel')
        and not exists (select 1 from deposits where deposits."gameId" = relays."gameId" and deposits.wallet = relays.wallet)
        and ${STATE} = 'waiting'`,
    )
    .orderBy("id")
    .execute();
  return rows.map((row) => ({ ...toRelay(row), buyIn: BigInt(row.buyIn) }));
}

/** The games, open on chain, for which a deposit of the wallet was taken on. */
export async function findRelayedGames(db: Db, wallet: Address): Promise<bigint[]> {
  const rows = await db
    .selectFrom("relays")
    .select("gameId")
    .distinct()
    .where("wallet", "=", wallet)
    .where("gameId", "in", db.selectFrom("games").select("gameId").where("status", "=", "open"))
    .execute();
  return rows.map(({ gameId }) => BigInt(gameId));
}

/** How many of those taken on after `since`, in milliseconds, got a transaction. */
export async function countRelaysSent(db: Db, since: number): Promise<number> {
  const { count } = await db
    .selectFrom("relays")
    .select((eb) => eb.fn.countAll<number>().as("count"))
    .where("receivedAt", ">", since)
    .where(STATE, "in", ["sent", "failed"])
    .executeTakeFirstOrThrow();
  return count;
}

export async function insertRelay(db: Db, request: RelayRequest): Promise<void> {
  const { gameId, wallet, validBefore, signature } = request;
  await db
    .insertInto("relays")
    .values({
      id: nextId("relays"),
      gameId: String(gameId),
      cause: relayCause(request),
      wallet,
      validBefore: String(validBefore),
      signature,
      receivedAt: Date.now(),
    })
    .execute();
}
