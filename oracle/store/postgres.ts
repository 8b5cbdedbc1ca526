import { PostgresDialect } from "kysely";
import type { Engine } from "./engine.ts";
import { faultOf, isLocked } from "./postgres/faults.ts";
import { createPool } from "./postgres/pool.ts";
import { readUrl } from "./postgres/url.ts";

export const isPostgres = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

/** No write pauses anything like this long. A replica that is frozen with the lock loses its connection after it. */
const PATIENCE_MS = 15_000;

export const MOST_CONNECTIONS = 8;
/** Prompt reads have a pool of their own, so that they never wait behind long ones. */
const PROMPT_CONNECTIONS = 3;

export function postgres(url: string): Engine {
  const config = readUrl(url);
  return {
    dialect: new PostgresDialect({ pool: createPool(config, MOST_CONNECTIONS) }),
    promptDialect: new PostgresDialect({ pool: createPool(config, PROMPT_CONNECTIONS) }),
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
