import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { readAsset } from "../http/assets.ts";
import { NETWORKS } from "../rpc/networks.ts";
import { UsageError } from "../settings/files.ts";
import { need } from "../settings/needs.ts";
import { loadRuleModules } from "../settings/rule-sets.ts";
import { parseAs, parseBaseUrl } from "../settings/settings.ts";
import type { PageConfig } from "../web/config.ts";
import { assetsOf, ruleAssetsOf, shell } from "../web/shell.ts";
import { command, type Flags, settingsOf } from "./command.ts";
import { say, table } from "./terminal.ts";

/** A page that is served over HTTPS may fetch over plain HTTP only from its own machine. */
function parseOracleUrl(text: string): string {
  const url = parseBaseUrl(text);
  if (/^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1)[:/])/.test(url)) return url;
  throw new RangeError("It must begin with https://, or browsers will not let the page reach it.");
}

async function writeSite(folder: string, config: PageConfig, ruleSources: string[]): Promise<void> {
  const rules = ruleAssetsOf(ruleSources);
  const html = shell("approve", { ...config, ruleFiles: [...rules.keys()] });
  const files = new Map<string, string | Buffer>([["index.html", html]]);
  for (const [name, source] of rules) files.set(join("assets", name), source);
  for (const name of assetsOf("approve")) files.set(join("assets", name), await readAsset(name));
  try {
    for (const [path, content] of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), content);
    }
  } catch (error) {
    throw new UsageError(`The folder cannot be written: ${(error as NodeJS.ErrnoException).code}.`);
  }
}

// Every pin is the user's own setting. The oracle is asked nothing, since it is what the page guards against.
export const page = command("page", "Write the approval page as static files, to host away from the oracle.", [
  need("network"),
  need("escrow"),
  need("referees"),
  need("oracleUrl"),
  "ruleSets",
])
  .argument("<folder>", "where to put index.html and assets/")
  .action(async (folder: string, flags: Flags) => {
    const settings = settingsOf(flags);
    const { name, chainId } = NETWORKS[settings.required("network")];
    const [escrow, referees] = [settings.required("escrow"), settings.required("referees")];
    const oracleUrl = parseAs("ISLAND_ORACLE_URL", settings.required("oracleUrl"), parseOracleUrl);
    const modules = await loadRuleModules(settings);
    const sources = modules.map(({ source }) => source);
    await writeSite(folder, { chainId, escrow, referees, oracleUrl, root: "./" }, sources);
    say(
      `The page is in ${folder}, with these built in:`,
      ...table([
        ["Network", name],
        ["Escrow", escrow],
        ...referees.map((referee) => ["Referee", referee]),
        ["Oracle", oracleUrl],
        ...modules.flatMap(({ ruleSets }) => ruleSets.map(({ label }) => ["Rule set", label])),
      ]),
    );
  });
