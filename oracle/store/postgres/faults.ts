// What a failure of `pg` says about the database.
import pg from "pg";
import type { Fault } from "../engine.ts";

/** The SQLSTATEs that blame the server or the connection, and not the query. 25006 is a write on a standby. */
const SERVERS_FAULT = /^(08|28|3D|53|57P|58|XX|25006|25P03|55P03)/;
/** A server that is starting up or shutting down. */
const CANNOT_CONNECT_NOW = "57P03";

export const isQuerysFault = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && !SERVERS_FAULT.test(error.code ?? "");

/** The server has waited for a lock until `lock_timeout`. */
export const isLocked = (error: unknown): boolean => error instanceof pg.DatabaseError && error.code === "55P03";

/** A query or a new connection has timed out. `pg` gives neither a code. */
export const isUnanswered = (error: unknown): boolean =>
  /^(Query read|Connection terminated due to connection) timeout$/.test((error as Error).message);

/** A failure whose meaning is known already. */
export class PoolError extends Error {
  readonly fault: Fault | undefined;

  constructor(message: string, fault?: Fault) {
    super(message);
    this.fault = fault;
  }
}

const UNTRUSTED = "Name its authority's file as sslrootcert, or turn the check off with sslmode=no-verify";

/** Sorts a failure to get a connection. */
export function fromConnect(error: unknown): PoolError {
  if (error instanceof PoolError) return error;
  const { message, code = "" } = error as NodeJS.ErrnoException;
  if (error instanceof pg.DatabaseError)
    return new PoolError(message, code === CANNOT_CONNECT_NOW ? "down" : "failing");
  // That says nothing against the database, which may be serving all its connections well.
  if (message === "timeout exceeded when trying to connect") return new PoolError("all connections are busy");
  if (message.includes("password must be"))
    return new PoolError("the server wants a password: give it in the URL, or in PGPASSWORD", "down");
  if (/SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code))
    return new PoolError(`the server's certificate is not trusted (${code}). ${UNTRUSTED}`, "down");
  return new PoolError(message || code, "down");
}

export function faultOf(error: unknown): Fault | undefined {
  if (error instanceof PoolError) return error.fault;
  return isQuerysFault(error) ? undefined : "failing";
}
