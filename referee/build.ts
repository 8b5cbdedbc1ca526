// Builds dist/, which is what the package runs: src/ file for file, and the bundles that the site hands out.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, globSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { bundled } from "./src/web/bundle.ts";

const CALL = /(?<!function )\bbundled\((?:\s*"([^"]+)",\s*"(node|browser)")?/g;

process.chdir(import.meta.dirname);
rmSync("dist", { recursive: true, force: true });

const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"));
execFileSync(process.execPath, [tsc, "--project", "tsconfig.build.json"], { stdio: "inherit" });
chmodSync("dist/cli/start.js", 0o755);
cpSync("src", "dist", { recursive: true, filter: (path) => !/\.[jt]sx?$/.test(path) });
cpSync("../LICENSE", "dist/LICENSE");

for (const file of globSync("src/**/*.ts")) {
  for (const [, entry, platform] of readFileSync(file, "utf8").matchAll(CALL)) {
    if (!entry) throw new Error(`${file} must call \`bundled\` with two plain strings, for the build to find them.`);
    const output = `dist/bundles/${entry}.txt`;
    mkdirSync(dirname(output), { recursive: true });
    writeFileSync(output, await bundled(entry, platform as "node" | "browser")());
  }
}
renameSync("dist/web/prebuilt.js", "dist/web/bundle.js");

// island-referee/rules. A module of rule sets must be one file, which a browser can run too.
writeFileSync("dist/rules.js", await bundled("src/replay/rule-sets.ts", "browser")());
