// The rules that can be recounted. To add a game's, write its file in sets/ and list it here.
import type { Result } from "../protocol/messages.ts";
import type { RuleSet, Tally } from "./rule-set.ts";
import { ISLAND_V0 } from "./sets/island-v0.ts";
import { ISLAND_V1 } from "./sets/island-v1.ts";

export const RULE_SETS: readonly RuleSet[] = [ISLAND_V0, ...ISLAND_V1];

/** Null for a label that no rule set has. */
export function tallyOf(result: Pick<Result, "rules" | "seats" | "ballots">): Tally | null {
  const ruleSet = RULE_SETS.find(({ label }) => label === result.rules);
  return ruleSet?.tally(result) ?? null;
}

/** Whether the rules are among those that have been added since the first release. */
export const hasLaterRules = ({ rules }: Pick<Result, "rules">): boolean =>
  rules !== ISLAND_V0.label && RULE_SETS.some(({ label }) => label === rules);
