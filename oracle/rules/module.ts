// A module of rule sets: one JavaScript file, whose default export is a rule set or a list of them.
import type { RuleSet } from "./rule-set.ts";

export interface RuleModule {
  /** Its text, for the approval page. */
  source: string;
  ruleSets: RuleSet[];
}

function isRuleSet(value: unknown): value is RuleSet {
  const { label, tally, replay } = (value ?? {}) as Partial<RuleSet>;
  const checks = [tally, replay].filter((check) => check !== undefined);
  return typeof label === "string" && checks.length > 0 && checks.every((check) => typeof check === "function");
}

export function ruleSetsIn(exported: unknown): RuleSet[] {
  const ruleSets = [(exported as { default?: unknown }).default].flat();
  if (ruleSets.length > 0 && ruleSets.every(isRuleSet)) return ruleSets;
  throw new Error("Its default export must be a rule set, or a list of them: a label, with a tally or a replay.");
}
