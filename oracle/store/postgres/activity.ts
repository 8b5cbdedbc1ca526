// A time limit cannot tell a long query from a dead server. So a second connection asks the server what it is doing.
import type pg from "pg";

/** A commit only waits for the disk and for a synchronous standby, so a long one is never healthy. */
export const LONGEST_COMMIT_SECONDS = 3;

export interface Activity {
  /** The tags of the connections whose query the server is running, or holding for a lock. */
  working: Set<string>;
  /** Whether any replica's commit hangs, with the write lock in its hand. */
  commitHangs: boolean;
}

export const tagOf = (pool: string, connection: number): string => `/* island-escrow ${pool} ${connection} */`;

/** The tag in front of a query. */
const TAG = String.raw`substring(query from '^/\* island-escrow \S+ \d+ \*/')`;

/** Undefined where the server keeps no record of its sessions. */
export async function readActivity(client: pg.Client): Promise<Activity | undefined> {
  const { rows } = await client.query<{ tag: string | null; hangs: boolean; tracked: boolean }>(
    `select ${TAG} as tag, state <> 'disabled' as tracked,
       query = ${TAG} || ' commit' and now() - query_start > interval '${LONGEST_COMMIT_SECONDS} s' as hangs
     from pg_stat_activity
     where datname = current_database() and usename = session_user
       and (state = 'disabled' or state = 'active' and wait_event_type is distinct from 'Client')`,
  );
  if (rows.some(({ tracked }) => !tracked)) return undefined;
  return { working: new Set(rows.flatMap(({ tag }) => tag ?? [])), commitHangs: rows.some(({ hangs }) => hangs) };
}

/**
 * Ends the sessions of connections that the pool has given up, since the server may not know, and they may hold the lock.
 * A commit is left to finish: ended while it waits for a standby, it would show though the standby lacks it.
 */
export async function endAbandoned(client: pg.Client, tags: string[]): Promise<void> {
  await client.query(
    `select pg_terminate_backend(pid) from pg_stat_activity
     where ${TAG} = any($1) and state <> 'idle' and query <> ${TAG} || ' commit'`,
    [tags],
  );
}
