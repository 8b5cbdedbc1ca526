import { zeroHash } from "viem";
import type { Warning, WarningCode } from "../protocol/documents.ts";
import type { Result } from "../protocol/messages.ts";
import { nameKey, sameMembers, type Seat, seatsNamed } from "../protocol/seats.ts";
import { inWords } from "../protocol/text.ts";
import { replayerOf, tallyOf, withBuiltIn } from "./registry.ts";
import type { RuleSet } from "./rule-set.ts";
import { explainSilences } from "./turnout.ts";

const BALLOTS_SPELLED_OUT = 5;

const named = (names: string[]): string => inWords(names) || "nobody";

/** What an approver should know before signing, one warning a code. None is a refusal: the referee has the last word. */
export function warningsOf(result: Result, added: readonly RuleSet[] = []): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: WarningCode, detail: string): void => void warnings.push({ code, detail });

  const tally = tallyOf(result, added);
  if (tally) {
    const { winners, dropped, stages } = tally;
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
    // Where everyone is refunded, silence has cost nobody a stake.
    const silences = result.winners.length > 0 ? explainSilences(result.seats, stages) : [];
    if (silences.length > 0)
      warn("players_silent", `${silences.join(" ")} Check that the referee could reach and hear its players.`);
  } else if (!replayerOf(result, added)) {
    const labels = [...new Set(withBuiltIn(added).map(({ label }) => label))];
    const why = labels.includes(result.rules) ? "their rule set fails on it" : `only ${inWords(labels)} are known`;
    warn("not_recounted", `Nothing was recounted: the rules are "${result.rules}", and ${why}.`);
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

/** The codes that depend on knowing the result's rules. */
export const RECOUNT_CODES: readonly WarningCode[] = [
  "ballots_disagree",
  "invalid_ballot",
  "players_silent",
  "not_recounted",
];
