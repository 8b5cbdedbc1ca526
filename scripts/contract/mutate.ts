// Runs the mocha tests against every mutant of the escrow, and fails if they miss one. Arguments keep only the
// mutants whose names contain one of them. One process does it all, and stops a mutant at its first failing test.
import { globSync } from "node:fs";
import { tasks } from "hardhat";
import Mocha from "mocha";
import { compile, ESCROW, readSource } from "./compiler.ts";
import { mutantsOf } from "./mutants.ts";

/** Without the optimizer, which would take most of the time. A mutant that does not compile stops the run. */
function bytecodeOf(source: string): string {
  const settings = { outputSelection: { [ESCROW]: { IslandEscrow: ["evm.bytecode.object"] } } };
  const { contracts } = compile({ sources: { [ESCROW]: source }, settings });
  return `0x${contracts?.[ESCROW]?.IslandEscrow?.evm.bytecode.object}`;
}

await tasks.getTask("build").run({ quiet: true, noTests: true });

// No timeout, or a busy machine would count as a kill. Gas ends every loop.
const mocha = new Mocha({ bail: true, timeout: 0, reporter: Mocha.reporters.Base });
mocha.files = globSync("test/contracts/**/*.test.ts").sort();
mocha.cleanReferencesAfterRun(false);
await mocha.loadFilesAsync();

/** The title of the first test that fails against `source`, if any does. */
async function firstFailure(source: string): Promise<string | undefined> {
  process.env.ESCROW_BYTECODE = bytecodeOf(source);
  let failed: Mocha.Runnable | undefined;
  await new Promise((resolve) => mocha.run(resolve).once("fail", (test) => (failed = test)));

  // Neighbouring mutants tend to fail in the same file, so that file goes first next time.
  const suite = failed?.titlePath()[0];
  mocha.suite.suites.sort((a, b) => Number(b.title === suite) - Number(a.title === suite));
  return failed?.fullTitle();
}

async function requirePass(source: string): Promise<void> {
  const failure = await firstFailure(source);
  if (failure) throw new Error(`The unchanged contract fails "${failure}", so a kill would mean nothing.`);
}

const source = readSource(ESCROW);
const wanted = process.argv.length > 2 ? process.argv.slice(2) : [""];
const mutants = mutantsOf(source).filter(({ name }) => wanted.some((part) => name.includes(part)));
let survivors = 0;

await requirePass(source);
for (const mutant of mutants) {
  const failure = await firstFailure(mutant.source);
  console.log(`${failure ? "killed  " : "SURVIVED"} line ${mutant.line}, ${mutant.name}`);
  if (failure) console.log(`         by "${failure}"`);
  else survivors++;
}
// Again, in case a mutant left something behind that failed the ones after it.
await requirePass(source);

console.log(`\n${mutants.length} mutants: ${mutants.length - survivors} killed, ${survivors} survived.`);
if (survivors > 0 || mutants.length === 0) process.exitCode = 1;
