import { Problem } from "../protocol/problems.ts";
import { explain } from "../rpc/errors.ts";
import { UsageError } from "../settings/files.ts";
import { Advised } from "./command.ts";
import { note } from "./terminal.ts";

/** Says why a command has failed and what to do about it, and sets the exit code. */
export function fail(thrown: unknown): void {
  const error = thrown instanceof Advised ? thrown.cause : thrown;
  const hint = error instanceof Problem ? [error.document.hint] : [];
  const why = error instanceof Problem ? `${error.message} (${error.code})` : explain(error);
  note(`error: ${why}`, ...(thrown instanceof Advised ? thrown.advice : hint));
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
