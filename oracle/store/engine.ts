import type { Dialect } from "kysely";

/** All that differs between the two databases. */
export interface Engine {
  dialect: Dialect;
  /** Whether transactions run side by side. On a single connection they queue anyway, so reads may as well share one. */
  hasPool: boolean;
  /** Begins a transaction that sees one snapshot. */
  beginRead: string;
  /** Begins a transaction and takes the write lock. */
  beginWrite: string;
  /** The collation under which text compares byte by byte, whatever the database's locale. */
  collation: string;
}
