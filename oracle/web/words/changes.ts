// What a referee has changed from one revision of a result to another.
import type { Ballot, Result } from "../../protocol/messages.ts";
import { nameKey, sameMembers } from "../../protocol/seats.ts";
import { inWords } from "../../protocol/text.ts";
import { ballotBoxOf } from "../../rules/sets/island-v1.ts";

const BALLOTS_SPELLED_OUT = 5;

const spell = ({ stage, voter, target }: Ballot): string => `${voter} for ${target} in stage ${stage}`;

const castIn = (result: Result): Ballot[] => (ballotBoxOf(result) ?? result).ballots;

/** The ballots of `some` that `others` lacks. One that is there twice counts twice. */
function beyond(some: Ballot[], others: Ballot[]): string[] {
  const keyOf = ({ stage, voter, target }: Ballot): string => JSON.stringify([stage, voter, target]);
  const unmatched = Map.groupBy(others, keyOf);
  const extra = some.filter((ballot) => !unmatched.get(keyOf(ballot))?.pop());
  const spelt = extra.slice(0, BALLOTS_SPELLED_OUT).map(spell);
  return extra.length > spelt.length ? [...spelt, `${extra.length - spelt.length} more`] : spelt;
}

/** One sentence for each difference. The seats cannot differ: they are fixed by the lock. */
export function changesBetween(before: Result, after: Result): string[] {
  const winners = (result: Result): string => inWords(result.winners) || "nobody";
  const [removed, added] = [beyond(castIn(before), castIn(after)), beyond(castIn(after), castIn(before))];
  const isRewritten = JSON.stringify(before.ballots) !== JSON.stringify(after.ballots);

  const changes = [
    !sameMembers(before.winners.map(nameKey), after.winners.map(nameKey)) &&
      `It named ${winners(before)} as the winner, and now names ${winners(after)}.`,
    before.rules !== after.rules && `The rules were "${before.rules}", and are now "${after.rules}".`,
    removed.length > 0 && `Ballots removed: ${inWords(removed)}.`,
    added.length > 0 && `Ballots added: ${inWords(added)}.`,
    isRewritten && removed.length + added.length === 0 && "The same ballots have another order, or other signatures.",
    before.transcriptHash !== after.transcriptHash && "The transcript is another: its hash has changed.",
    before.transcriptUri !== after.transcriptUri && "The link to the transcript has changed.",
  ].filter((change) => change !== false);
  return changes.length > 0 ? changes : ["The winners, the ballots and the transcript are the same."];
}
