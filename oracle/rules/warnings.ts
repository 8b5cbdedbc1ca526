import { zeroHash } from "viem";
import type { ProposalDocument, Warning, WarningCode } from "../protocol/documents.ts";
import type { Result } from "../protocol/messages.ts";
import { nameKey, sameMembers, type Seat, seatsNamed } from "../protocol/seats.ts";
import { inWords } from "../protocol/text.ts";
import { hasLaterRules, RULE_SETS, tallyOf } from "./registry.ts";

const BALLOTS_SPELLED_OUT = 5;

const named = (names: string[]): string => inWords(names) || "nobody";

/** What an approver should know before signing, one warning a code. None is a refusal: the referee has the last word. */
export function warningsOf(result: Result): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: WarningCode, detail: string): void => void warnings.push({ code, detail });

  const tally = tallyOf(result);
  if (tally) {
    const { winners, dropped } = tally;
    if (!sameMembers(winners.map(nameKey), result.winners.map(nameKey))) {
      warn("ballots_disagree", `The referee names ${named(result.winners)}, but the ballots give ${named(winners)}.`);
    }
    if (dropped.length > 0) {
      const reasons = dropped
        .slice(0, BALLOTS_SPELLED_OUT)
        .map(({ ballot, why }) => `${ballot.voter} for ${ballot.target} in stage ${ballot.stage} (${why})`);
      if (dropped.length > reasons.length) reasons.push(`${dropped.length - reasons.length} more`);
      warn("invalid_ballot", `Dropped from the recount: ${inWords(reasons)}.`);
    }
  } else {
    const labels = RULE_SETS.map(({ label }) => label);
    const known = `${inWords(labels)} ${labels.length === 1 ? "is" : "are"} known`;
    warn("not_recounted", `Nothing was recounted: the rules are "${result.rules}", and only ${known}.`);
  }

  if (result.revision > 1) warn("revised", `This is revision ${result.revision}: the referee has changed its result.`);

  const winning = (kind: Seat["kind"]): string[] =>
    seatsNamed(result.seats, result.winners).flatMap((seat) => (seat.kind === kind ? [seat.name] : []));
  const [hosts, bots] = [winning("host"), winning("house")];
  if (hosts.length > 0) warn("host_wins", `The host's own seat is among the winners: ${inWords(hosts)}.`);
  if (bots.length > 0)
    warn("house_bot_wins", `A house bot, which is never paid, is among the winners: ${inWords(bots)}.`);

  if (result.transcriptHash === zeroHash) warn("no_transcript", "The result commits to no transcript.");
  return warnings;
}

/**
 * The warnings as the first release's tools derive them. Those refuse to sign if the oracle has other codes, and they
 * can recount only island-v0. So this is what a proposal's `warnings` holds, whatever rule sets have been added since.
 */
export function firstWarningsOf(result: Result): Warning[] {
  const warnings = warningsOf(result);
  if (!hasLaterRules(result)) return warnings;
  const detail = `Older tools cannot recount "${result.rules}". This oracle has, and proposal.recount has what it found.`;
  const others = warnings.filter(({ code }) => code !== "ballots_disagree" && code !== "invalid_ballot");
  return [{ code: "not_recounted", detail }, ...others];
}

/** The warnings of a proposal, from an oracle of any release. */
export const warningsIn = ({ recount, warnings }: ProposalDocument): Warning[] => recount?.warnings ?? warnings;
