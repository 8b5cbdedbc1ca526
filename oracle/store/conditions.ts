// What games/ defines and a query must say too, written once. The conditions on games read the table `games`.
import { type RawBuilder, sql } from "kysely";

// Without the cast, SQLite would plan a query anew for each time, in case a partial index fits. That takes ten times
// as long as running it.
const chainTime = (now: number): RawBuilder<number> => sql`cast(${now} as bigint)`;

export const UNFINISHED = sql`games.status in ('open', 'locked')`;

/** `chainStatusAt` gives "expired". */
export const isExpired = (now: number): RawBuilder<boolean> =>
  sql`(${UNFINISHED} and games.deadline < ${chainTime(now)})`;

/** `chainStatusAt` gives `status` or, where none is named, either "open" or "locked". */
export function isLive(now: number, status?: "open" | "locked"): RawBuilder<boolean> {
  const stored = status ? sql`games.status = ${sql.lit(status)}` : UNFINISHED;
  return sql`(${stored} and games.deadline >= ${chainTime(now)})`;
}

/** A row of `deposits` that `owedBy` counts: neither refunded, nor spent by a settlement. */
export const IN_ESCROW_TEXT = `(deposits.status = 'held' or (deposits.status = 'seated' and
  (select games.status from games where games."gameId" = deposits."gameId") <> 'settled'))`;

/** A payout that `owedBy` counts as a credit. `credited = 1` follows from the rest, and is there for the partial index. */
export const UNCLAIMED_TEXT = "credited = 1 and delivered = 0";
export const UNCLAIMED = sql.raw<boolean>(UNCLAIMED_TEXT);
