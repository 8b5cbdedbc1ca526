// What games/ defines and a query must say too, written once. The conditions on games read the table `games`.
import { type RawBuilder, sql } from "kysely";
import { CREDITED } from "./rows.ts";

// Without the cast, SQLite would plan a query anew for each time, in case a partial index fits. That takes ten times
// as long as running it.
const chainTime = (now: number): RawBuilder<number> => sql`cast(${now} as bigint)`;

const UNFINISHED = sql`games.status in ('open', 'locked')`;

/** `chainStatusAt` gives "expired". */
export const isExpired = (now: number): RawBuilder<boolean> =>
  sql`(${UNFINISHED} and games.deadline < ${chainTime(now)})`;

/** `chainStatusAt` gives `status` or, where none is named, either "open" or "locked". */
export function isLive(now: number, status?: "open" | "locked"): RawBuilder<boolean> {
  const stored = status ? sql`games.status = ${sql.lit(status)}` : UNFINISHED;
  return sql`(${stored} and games.deadline >= ${chainTime(now)})`;
}

/** A payout that `owedBy` counts as a credit. */
export const UNCLAIMED = sql<boolean>`${CREDITED} and delivered = 0`;
