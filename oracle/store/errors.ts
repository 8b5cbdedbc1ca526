import type { Fault } from "./engine.ts";

/** The database itself failed, as when the disk is full or the connection is lost. */
export class StoreError extends Error {
  override readonly name = "StoreError";
  /** Undefined where this says nothing against the database. */
  readonly fault: Fault | undefined;
  /** Whether another connection holds a lock that was needed. */
  readonly isLocked: boolean;

  constructor(cause: unknown, { fault, isLocked = false }: { fault?: Fault | undefined; isLocked?: boolean } = {}) {
    const { message, code } = cause as NodeJS.ErrnoException;
    super(`The database failed: ${(message || String(code)).replace(/\.$/, "")}.`, { cause });
    this.fault = fault;
    this.isLocked = isLocked;
  }
}
