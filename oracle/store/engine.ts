import type { Dialect } from "kysely";

/** `failing` is a database that answers with errors, as on a full disk. One that is `down` is not worth asking. */
export type Fault = "failing" | "down";

/** All that differs between the two databases. */
export interface Engine {
  dialect: Dialect;
  /** For reads that must not queue behind others for a connection. */
  promptDialect?: Dialect;
  /** For long reads, where `dialect` would hold the thread. */
  lengthyDialect?: Dialect;
  /** Whether transactions run side by side. On a single connection they queue anyway, so reads may as well share one. */
  hasPool: boolean;
  /** Begins a transaction that sees one snapshot. */
  beginRead: string;
  /** Begins a transaction and takes the write lock. */
  beginWrite: string;
  /** For how long `beginWrite` is tried again, where it fails at once if the lock is taken. */
  lockRetriesMs: number;
  /** Whether an error of the driver says that another connection holds a lock. */
  isLocked: (error: unknown) => boolean;
  /** The collation under which text compares byte by byte, whatever the database's locale. */
  collation: string;
  /** What an error of the driver says about the database. Nothing, where the query itself was wrong. */
  faultOf: (error: unknown) => Fault | undefined;
}
