// What the sender has noted of the cost of its transactions.
import type { Hex } from "viem";
import type { Db, Tables } from "./schema.ts";

export interface SignedAttempt extends Pick<Tables["transactions"], "sender" | "gameId"> {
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
    .select(["a.hash", "t.sender", "t.gameId", "o.result", "o.hash as minedHash", "o.blockNumber", "o.cost"])
    .execute();
}
