// Finds the rules of a result, among those that are built in and those that the user has added.
import type { Result } from "../protocol/messages.ts";
import type { RuleSet, Tally } from "./rule-set.ts";
import { ISLAND_V0, type Recount, recount } from "./sets/island-v0.ts";
import { hasSignedBallots, ISLAND_V1, recountSigned } from "./sets/island-v1.ts";

export const BUILT_IN: readonly RuleSet[] = [ISLAND_V0, ...ISLAND_V1];

/** The built-in ones come first, so that every tool counts their ballots alike. An added one can give them a replay. */
export const withBuiltIn = (added: readonly RuleSet[]): RuleSet[] => [...BUILT_IN, ...added];

/** Null where no rule set counts the ballots of this label. */
export function tallyOf(
  result: Pick<Result, "rules" | "seats" | "ballots">,
  added: readonly RuleSet[] = [],
): Tally | null {
  const ruleSet = withBuiltIn(added).find(({ label, tally }) => label === result.rules && tally);
  try {
    return ruleSet?.tally?.(result) ?? null;
  } catch {
    // A fault in someone's module must not keep the oracle from storing a result. It shows as `not_recounted`.
    return null;
  }
}

export const replayerOf = ({ rules }: Pick<Result, "rules">, added: readonly RuleSet[] = []): RuleSet["replay"] =>
  added.find(({ label, replay }) => label === rules && replay)?.replay;

/** The recount in The Island's own terms, which programs can read. Null for another game. */
export function recountOf(result: Pick<Result, "rules" | "seats" | "ballots">): Recount | null {
  if (hasSignedBallots(result)) return recountSigned(result);
  return result.rules === ISLAND_V0.label ? recount(result) : null;
}
