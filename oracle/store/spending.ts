// What the sender has noted of the cost of its transactions.
import type { Address, Hex } from "viem";
import type { Db, Tables } from "./schema.ts";

export interface SignedAttempt extends Pick<Tables["transactions"], "sender" | "nonce" | "gameId"> {
  hash: Hex;
  /** The rest is its transaction's outcome, and null while that is in flight. */
  result: Tables["outcomes"]["result"] | null;
  minedHash: Hex | null;
  blockNumber: number | null;
  cost: string | null;
}

export function readSignedAttempts(db: Db): Promise<SignedAttempt[]> {
  return db
    .selectFrom("attempts as a")
    .innerJoin("transactions as t", (join) => join.onRef("t.sender", "=", "a.sender").onRef("t.nonce", "=", "a.nonce"))
    .leftJoin("outcomes as o", (join) => join.onRef("o.sender", "=", "a.sender").onRef("o.nonce", "=", "a.nonce"))
    .select(["a.hash", "t.sender", "t.nonce", "t.gameId"])
    .select(["o.result", "o.hash as minedHash", "o.blockNumber", "o.cost"])
    .execute();
}

/** The chain's time at the last success of `sender` that is noted, or 0. */
export async function timeOfLastSuccess(db: Db, sender: Address): Promise<number> {
  const lastBlock = db
    .selectFrom("outcomes")
    .select((eb) => eb.fn.max("outcomes.blockNumber").as("block"))
    .where("sender", "=", sender)
    .where("result", "=", "succeeded");
  const { time } = await db
    .selectFrom("events")
    .select((eb) => eb.fn.max<number | null>("timestamp").as("time"))
    .where("blockNumber", "<=", lastBlock)
    .executeTakeFirstOrThrow();
  return time ?? 0;
}
