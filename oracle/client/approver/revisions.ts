// A referee can revise a result, and its signature of the earlier one stays good. The contract honours an approval of
// either, so the approver's tools must not go back to a revision that they know to be replaced.
import type { Game } from "../../protocol/documents.ts";
import { Problem } from "../../protocol/problems.ts";
import { type Pins, type Preview, previewProposal, ProposalMismatch } from "./review.ts";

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

/** Refuses a review that `latest` has replaced, as an honest oracle would, but before there is a signature to keep. */
export function refuseReplaced(reviewed: Revision, latest: Revision | undefined): void {
  if (!latest || !replaces(latest, reviewed)) return;
  throw new Problem(
    "stale_approval",
    `The referee has replaced revision ${reviewed.result.revision} of the result with revision ${latest.result.revision}. Nothing was signed.`,
  );
}

/** What to remember of a game once `shown` has been seen too. */
export function latestOf(seen: Revision | undefined, { resultHash, result }: Revision): Revision {
  const shown = { resultHash, result: { revision: result.revision } };
  return seen && !replaces(shown, seen) ? seen : shown;
}

/** Throws if `game`, which was read after the review, has another result. */
export async function confirmUnchanged(pins: Pins, game: Game, reviewed: Preview): Promise<void> {
  if (!game.proposal) return;
  const shown = await previewProposal(pins, reviewed.gameId, game);
  refuseEarlier(reviewed, shown);
  refuseReplaced(reviewed, shown);
}
