// `npm test`. The contract and the oracle are built side by side, and then tested side by side.
import { spawn } from "node:child_process";
import { once } from "node:events";

/**
 * Runs a line of the shell. With `hold`, what it prints is kept back and returned, so that two reports do not mix.
 * @type {(line: string, hold: boolean) => Promise<{passed: boolean, output: string}>}
 */
async function run(line, hold) {
  const child = spawn(line, { shell: true, stdio: hold ? ["ignore", "pipe", "pipe"] : "inherit" });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", (text) => (output += text));
  const [code] = await once(child, "close");
  return { passed: code === 0, output };
}

/** @type {(stage: string, contractLine: string, oracleLine: string) => Promise<void>} */
async function runBoth(stage, contractLine, oracleLine) {
  const [contract, oracle] = await Promise.all([run(contractLine, true), run(oracleLine, false)]);
  console.log(contract.output);
  for (const [name, { passed }] of Object.entries({ contract, oracle })) {
    console.log(`The ${name}'s ${stage} ${passed ? "passed" : "FAILED"}.`);
    if (!passed) process.exitCode = 1;
  }
}

const BUILD_CONTRACT = "hardhat build --no-tests && node scripts/artifacts.ts --check";

/** The JavaScript of `npm run prepare`, much sooner. The types are left to `npm run lint`. */
const BUILD_ORACLE = [
  "tsc -p tsconfig.build.json --noCheck --noResolve --declaration false",
  "node scripts/pages.js",
  "node test/support/bundle.ts",
].join(" && ");

await runBoth("build", BUILD_CONTRACT, BUILD_ORACLE);
if (!process.exitCode) await runBoth("tests", "hardhat test", "mocha --config test/mocharc.all.js");
