import type { Dialect } from "kysely";

/** `failing` is a database that answers with errors, as on a full disk. One that is `down` is not worth asking. */
export type Fault = "failing" | "down";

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
  /** What an error of the driver says about the database. Nothing, where the query itself was wrong. */
  faultOf: (error: unknown) => Fault | undefined;
}
