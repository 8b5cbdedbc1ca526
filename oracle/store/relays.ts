// Deposits to relay. A row never changes: how far it has come is read from the transactions and the failures.
import { type RawBuilder, sql } from "kysely";
import type { EscrowState } from "../games/facts.ts";
import { type Relay, relayCause, type RelayRequest } from "../games/relay.ts";
import { nextId } from "./facts.ts";
import type { Db } from "./schema.ts";

const STATE = sql<Relay["state"]>`coalesce(
  (select case when result <> 'succeeded' then 'failed' else 'sent' end
    from transactions left join outcomes using (sender, nonce)
    where transactions."gameId" = relays."gameId" and transactions.cause = relays.cause),
  (select 'failed' from failures where failures."gameId" = relays."gameId" and failures.cause = relays.cause limit 1),
  'waiting')`;

async function selectRelays(db: Db, condition: RawBuilder<boolean>): Promise<Relay[]> {
  const rows = await db
    .selectFrom("relays")
    .select(["gameId", "wallet", "validBefore", "signature", STATE.as("state")])
    .where(condition)
    .orderBy("id")
    .execute();
  return rows.map((row) => ({ ...row, gameId: BigInt(row.gameId), validBefore: BigInt(row.validBefore) }));
}

/** In the order of their acceptance. */
export const readRelays = (db: Db, gameId: bigint): Promise<Relay[]> =>
  selectRelays(db, sql`"gameId" = ${String(gameId)}`);

/** Those that may be due, in the order of their acceptance. */
export const findWaitingRelays = (db: Db, { timestamp }: EscrowState): Promise<Relay[]> =>
  selectRelays(
    db,
    sql`"gameId" in (select "gameId" from games where status = 'open' and deadline >= ${timestamp})
      and ${STATE} = 'waiting'`,
  );

/** `since` is in milliseconds. */
export async function countRelaysSince(db: Db, since: number): Promise<number> {
  const { count } = await db
    .selectFrom("relays")
    .select((eb) => eb.fn.countAll<number>().as("count"))
    .where("receivedAt", ">", since)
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
