import { UsageError } from "island-escrow/env";
import { describeFault } from "island-escrow/table";

/** Says why a command has failed, and sets the exit code. */
export function fail(error: unknown): void {
  const isUsage = error instanceof UsageError;
  console.error(isUsage ? error.message : describeFault(error));
  process.exitCode = isUsage ? 2 : 1;
}
