import type { Dialect } from "kysely";

/** All that differs between the two databases. */
export interface Engine {
  dialect: Dialect;
  /** Begins a transaction that sees one snapshot. */
  beginRead: string;
  /** Begins a transaction and takes the write lock. */
  beginWrite: string;
  /** The collation under which text compares byte by byte, whatever the database's locale. */
  collation: string;
}
