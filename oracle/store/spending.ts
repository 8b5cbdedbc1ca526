// What the sender has noted of the cost of its transactions.
import { sql } from "kysely";
import type { Address, Hex } from "viem";
import type { Db, Tables } from "./schema.ts";
import { lastCallBy } from "./watch.ts";

interface Attempt extends Pick<Tables["attempts"], "hash" | "sender" | "nonce"> {
  /** Null until the sender has seen the receipt. */
  cost: string | null;
}

/** An attempt whose events the index holds. */
export type NotedCall = Attempt & Pick<Tables["transactions"], "kind" | "cause">;

export interface SignedAttempt extends Attempt {
  gameId: string | null;
  data: Hex;
  /** The rest is its transaction's outcome, and null while that is in flight. */
  result: Tables["outcomes"]["result"] | null;
  minedHash: Hex | null;
  blockNumber: number | null;
}

/** Those among the calls after `after` and up to `through`. */
export async function readNotedCalls(db: Db, after: number, through: number): Promise<NotedCall[]> {
  const { rows } = await sql<NotedCall>`
    select a.hash, sender, nonce, kind, cause, cost
    from attempts a left join outcomes using (sender, nonce) left join transactions using (sender, nonce)
    where a.hash in (select "transactionHash" from events where serial > ${after} and serial <= ${through})`.execute(
    db,
  );
  return rows;
}

/** The attempts at every transaction that is not noted as a success. */
export async function readDoubtfulAttempts(db: Db): Promise<SignedAttempt[]> {
  // The cross join makes SQLite rule the successes out before it reads an attempt.
  const { rows } = await sql<SignedAttempt>`
    select a.hash, t.sender, t.nonce, "gameId", data, result, o.hash as "minedHash", "blockNumber", cost
    from transactions t left join outcomes o on o.sender = t.sender and o.nonce = t.nonce cross join attempts a
    where coalesce(result, '') <> 'succeeded' and a.sender = t.sender and a.nonce = t.nonce`.execute(db);
  return rows;
}

/** The chain's time at the last success of `sender` that is noted, or 0. */
export async function timeOfLastSuccess(db: Db, sender: Address): Promise<number> {
  const last = await db
    .selectFrom("outcomes")
    .select("blockNumber")
    .where("sender", "=", sender)
    .where("result", "=", "succeeded")
    .orderBy("nonce", "desc")
    .limit(1)
    .executeTakeFirst();
  if (!last) return 0;
  const serial = await lastCallBy(db, last.blockNumber);
  const call = await db
    .selectFrom("events")
    .select("timestamp")
    .where("serial", "=", serial)
    .limit(1)
    .executeTakeFirst();
  return call?.timestamp ?? 0;
}
