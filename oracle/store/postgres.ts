import { PostgresDialect } from "kysely";
import type { Engine } from "./engine.ts";
import { isLocked } from "./postgres/connection.ts";
import { faultOf, Pool } from "./postgres/pool.ts";
import { readTarget } from "./postgres/target.ts";

export const isPostgres = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

/** No write pauses anything like this long. A replica that is frozen with the lock loses its connection after it. */
const PATIENCE_MS = 15_000;

export function postgres(url: string): Engine {
  const pool = new Pool(readTarget(url));
  return {
    dialect: new PostgresDialect({ pool }),
    promptDialect: new PostgresDialect({ pool: pool.front }),
    hasPool: true,
    faultOf,
    isLocked,
    lockRetriesMs: 0,
    collation: `"C"`,
    beginRead: "begin isolation level repeatable read read only",
    // Under read committed, each statement after the lock sees all that its last holder wrote.
    beginWrite: `begin isolation level read committed;
      set local idle_in_transaction_session_timeout = ${PATIENCE_MS};
      select set_config('lock_timeout', '${2 * PATIENCE_MS}', true) where current_setting('lock_timeout') = '0';
      select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off';
      select pg_advisory_xact_lock(hashtext('island-escrow ' || current_schema()))`,
  };
}
