// Deposits to relay. A row never changes: how far it has come is read from the transactions and the failures.
import { sql } from "kysely";
import type { Address } from "viem";
import type { EscrowState } from "../games/facts.ts";
import { type QueuedRelay, type Relay, relayCause, type RelayRequest } from "../games/relay.ts";
import { isLive } from "./conditions.ts";
import { readCursor } from "./cursor.ts";
import { insertAll, lastIdOf, oldestFirst } from "./rows.ts";
import type { Db } from "./schema.ts";

const STATE = sql<Relay["state"]>`coalesce(
  (select case when result <> 'succeeded' then 'failed' else 'sent' end
    from transactions left join outcomes using (sender, nonce)
    where transactions."gameId" = relays."gameId" and transactions.cause = relays.cause),
  (select 'dropped' from failures where failures."gameId" = relays."gameId" and failures.cause = relays.cause limit 1),
  'waiting')`;

type Row = Omit<Relay, "gameId" | "validBefore"> & { gameId: string; validBefore: string };

const toRelay = (row: Row): Relay => ({ ...row, gameId: BigInt(row.gameId), validBefore: BigInt(row.validBefore) });

/** In the order of their acceptance. */
export async function readRelays(db: Db, ...gameIds: bigint[]): Promise<Relay[]> {
  const rows = await db
    .selectFrom("relays")
    .select(["gameId", "wallet", "validBefore", "signature", STATE.as("state")])
    .where("gameId", "in", gameIds.map(String))
    .orderBy("id")
    .execute();
  return rows.map(toRelay);
}

/** Those that may be due, in the order of their acceptance. */
export async function findWaitingRelays(db: Db, { timestamp }: EscrowState): Promise<QueuedRelay[]> {
  // The cross join makes SQLite start at the games.
  const { rows } = await sql<Row & { buyIn: string }>`
    select relays."gameId", wallet, "validBefore", signature, 'waiting' as state, "buyIn"
    from games cross join relays
    where ${isLive(timestamp, "open")} and relays."gameId" = games."gameId"
      and not exists (select 1 from messages where messages."gameId" = games."gameId" and type = 'Cancel')
      and not exists (select 1 from transactions t where t."gameId" = relays."gameId" and t.cause = relays.cause)
      and not exists (select 1 from failures f where f."gameId" = relays."gameId" and f.cause = relays.cause)
      and not exists (select 1 from deposits d where d."gameId" = relays."gameId" and d.wallet = relays.wallet)
    order by id`.execute(db);
  return rows.map((row) => ({ ...toRelay(row), buyIn: BigInt(row.buyIn) }));
}

/** The games, open at the index's head, for which a deposit of the wallet was taken on. */
export async function findRelayedGames(db: Db, wallet: Address): Promise<bigint[]> {
  const { head } = await readCursor(db);
  const rows = await db
    .selectFrom("games")
    .select(["gameId", "serial"])
    .where(isLive(head.timestamp, "open"))
    .where(sql<boolean>`exists (select 1 from relays where relays."gameId" = games."gameId" and wallet = ${wallet})`)
    .execute();
  return oldestFirst(rows);
}

/** How many got their transaction after `since`, in milliseconds, and the withdrawals since then. Indexes have all this. */
export async function countRelaysSent(db: Db, since: number): Promise<number> {
  const time = sql`cast(${since} as bigint)`;
  const { rows } = await sql<{ count: number }>`select
    (select count(*) from transactions where kind = 'deposit' and "createdAt" > ${time}) +
    (select count(*) from messages where type = 'Withdrawal' and "receivedAt" > ${time}) as count`.execute(db);
  return rows[0]?.count ?? 0;
}

export async function insertRelays(db: Db, requests: RelayRequest[]): Promise<void> {
  if (requests.length === 0) return;
  const firstId = (await lastIdOf(db, "relays")) + 1;
  const rows = requests.map((request, i) => ({
    id: firstId + i,
    gameId: String(request.gameId),
    cause: relayCause(request),
    wallet: request.wallet,
    validBefore: String(request.validBefore),
    signature: request.signature,
    receivedAt: Date.now(),
  }));
  await insertAll(db, rows, (chunk) => db.insertInto("relays").values(chunk));
}
