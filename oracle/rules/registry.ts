// The rules that can be recounted. To add a game's, write its file in sets/ and list it here.
import type { Result } from "../protocol/messages.ts";
import type { RuleSet, Tally } from "./rule-set.ts";
import { ISLAND_V0, type Recount, recount } from "./sets/island-v0.ts";
import { hasSignedBallots, ISLAND_V1, recountSigned } from "./sets/island-v1.ts";

export const RULE_SETS: readonly RuleSet[] = [ISLAND_V0, ...ISLAND_V1];

/** Null for a label that no rule set has. */
export function tallyOf(result: Pick<Result, "rules" | "seats" | "ballots">): Tally | null {
  const ruleSet = RULE_SETS.find(({ label }) => label === result.rules);
  return ruleSet?.tally(result) ?? null;
}

/** The same in The Island's own terms, which programs can read. Null for another game. */
export function recountOf(result: Pick<Result, "rules" | "seats" | "ballots">): Recount | null {
  if (hasSignedBallots(result)) return recountSigned(result);
  return result.rules === ISLAND_V0.label ? recount(result) : null;
}
