// Loads the modules that ISLAND_RULE_SETS names. Each is a file on this machine, and never comes over the network.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { type RuleModule, ruleSetsIn } from "../rules/module.ts";
import type { RuleSet } from "../rules/rule-set.ts";
import { readText, UsageError } from "./files.ts";
import type { Settings } from "./settings.ts";

/** A package is looked for from the working folder, and then beside island-escrow. */
function fileOf(name: string, label: string): string {
  if (existsSync(name)) return name;
  try {
    return createRequire(import.meta.url).resolve(name, { paths: [process.cwd(), import.meta.dirname] });
  } catch {
    throw new UsageError(`${label} is neither a file nor a module of an installed package.`);
  }
}

/** It is run from its text, as a page runs it. So a module that leans on the files beside it fails here, and not there. */
async function load(name: string, label: string): Promise<RuleModule> {
  const source = readText(fileOf(name, label), label);
  const url = `data:text/javascript,${encodeURIComponent(source)}`;
  try {
    return { source, ruleSets: ruleSetsIn(await import(url)) };
  } catch (error) {
    const why = String(error instanceof Error ? error.message : error).replace(/data:text\/javascript,\S*/g, "it");
    throw new UsageError(`${label} cannot be used. It must be one JavaScript file that imports nothing. ${why}`);
  }
}

export function loadRuleModules(settings: Settings): Promise<RuleModule[]> {
  const names = settings.optional("ruleSets") ?? [];
  return Promise.all(names.map((name, i) => load(name, `Module ${i + 1} of ISLAND_RULE_SETS`)));
}

export const loadRuleSets = async (settings: Settings): Promise<RuleSet[]> =>
  (await loadRuleModules(settings)).flatMap(({ ruleSets }) => ruleSets);
