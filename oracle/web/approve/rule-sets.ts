// The rule sets that were built into this page. They are files of its own site, like its script.
import { ruleSetsIn } from "../../rules/module.ts";
import type { RuleSet } from "../../rules/rule-set.ts";
import type { PageConfig } from "../config.ts";

/** If one cannot be loaded, this throws, and so nothing is reviewed without it. */
export async function ruleSetsOf({ root, ruleFiles = [] }: PageConfig): Promise<RuleSet[]> {
  const urls = ruleFiles.map((name) => new URL(`${root}assets/${name}`, location.href).href);
  const modules = await Promise.all(urls.map((url): Promise<unknown> => import(url))).catch((cause: unknown) => {
    throw new Error("This page's rule sets could not be loaded. Reload it.", { cause });
  });
  return modules.flatMap(ruleSetsIn);
}

export const hasRuleSets = ({ ruleFiles = [] }: PageConfig): boolean => ruleFiles.length > 0;
