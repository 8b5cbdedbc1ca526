// A referee can revise a result, and its signature of the earlier one stays good. The contract honours an approval of
// either, so the approver's tools must not go back to a revision that they know to be replaced.
import { type Preview, ProposalMismatch } from "./review.ts";

/** One of a game's results, whose signature has been checked. */
export type Revision = Pick<Preview, "resultHash"> & { result: Pick<Preview["result"], "revision"> };

const replaces = (later: Revision, earlier: Revision): boolean => later.result.revision > earlier.result.revision;

/** Throws `ProposalMismatch` unless the oracle now shows the result that was `seen` before, or a higher revision. */
export function refuseEarlier(seen: Revision | undefined, shown: Revision): void {
  if (!seen || shown.resultHash === seen.resultHash || replaces(shown, seen)) return;
  throw new ProposalMismatch([
    `The oracle showed revision ${seen.result.revision} of the result, and now shows another with revision ${shown.result.revision}.`,
    "If the oracle was restored from a backup, have the referee send its result with a higher revision.",
  ]);
}

/** What to remember of a game once `shown` has been seen too. */
export function latestOf(seen: Revision | undefined, { resultHash, result }: Revision): Revision {
  const shown = { resultHash, result: { revision: result.revision } };
  return seen && !replaces(shown, seen) ? seen : shown;
}
