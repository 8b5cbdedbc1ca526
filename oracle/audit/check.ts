/** One line of a report. A check that cannot finish, because the RPC or the oracle is down, throws instead. */
export interface Check {
  name: string;
  status: "passed" | "failed" | "skipped";
  /** What was established, or each thing that is wrong, or why it was skipped. */
  details: string[];
}

export function check(name: string, failures: string[], established: string): Check {
  return failures.length > 0
    ? { name, status: "failed", details: failures }
    : { name, status: "passed", details: [established] };
}

export const failed = (name: string, ...details: string[]): Check => ({ name, status: "failed", details });

export const skipped = (name: string, why: string): Check => ({ name, status: "skipped", details: [why] });

export const noneFailed = (checks: Check[]): boolean => checks.every(({ status }) => status !== "failed");

/** "1 game", "2 games". */
export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;
