// `npm test`. The contract and the oracle are built side by side, and then tested side by side.
// With the argument `drills`, those run in place of the tests.
import { spawn } from "node:child_process";
import { once } from "node:events";

/**
 * Runs a line of the shell. With `hold`, what it prints is kept back and returned, so that two reports do not mix.
 * @type {(name: string, line: string, hold: boolean) => Promise<{name: string, passed: boolean, output: string}>}
 */
async function run(name, line, hold) {
  const child = spawn(line, { shell: true, stdio: hold ? ["ignore", "pipe", "pipe"] : "inherit" });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", (text) => (output += text));
  const [code] = await once(child, "close");
  return { name, passed: code === 0, output };
}

/** @type {(...runs: ReturnType<typeof run>[]) => Promise<void>} */
async function report(...runs) {
  const results = await Promise.all(runs);
  const failed = results.filter(({ passed }) => !passed);
  // People and CI read the end of the output. So the report of a run that passed must not push a failure out of it.
  for (const { output } of failed.length > 0 ? failed : results) process.stdout.write(output);
  for (const { name, passed } of results) {
    console.log(`${name} ${passed ? "passed" : "FAILED"}.`);
    if (!passed) process.exitCode = 1;
  }
}

/** The JavaScript of `npm run prepare`, much sooner. The types are left to `npm run lint`. */
const BUILD_ORACLE = "npm run --silent build:quick";

await report(
  run("The contract's build", "hardhat build --no-tests && node scripts/artifacts.ts --check", true),
  run("The oracle's build", BUILD_ORACLE, false),
);
if (process.exitCode) process.exit();

if (process.argv[2] === "drills") {
  await report(run("The drills", "mocha --config test/mocharc.drills.js", false));
} else {
  await report(
    run("The contract's tests", "hardhat test", true),
    run("The oracle's tests", "mocha --config test/mocharc.all.js", false),
  );
}
