// How `audit` and `receipt verify` end: a line for each finding, and the exit code.
import type { Check } from "../audit/check.ts";
import { inWords } from "../protocol/text.ts";
import { report, table } from "./terminal.ts";

const MARKS = { passed: "ok", failed: "FAILED", skipped: "skipped" };

export function reportChecks(flags: { json?: boolean }, data: { checks: Check[] }, heading: string[]): void {
  const rows = data.checks.flatMap(({ name, status, details }) => details.map((line) => [MARKS[status], name, line]));
  const failed = data.checks.filter(({ status }) => status === "failed").map(({ name }) => name);
  const summary = failed.length > 0 ? `Failed: ${inWords(failed)}.` : "Passed.";
  report(flags, data, [...heading, "", ...table(rows), "", summary]);
  if (failed.length > 0) process.exitCode = 1;
}
