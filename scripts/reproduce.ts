// Compiles each release again from its shipped standard JSON input, and compares the result with its record.
import { isDeepStrictEqual } from "node:util";
import { keccak256 } from "viem";
import { compileRecord, compilerVersion } from "./release/compile.ts";
import { readRecord, releasedVersions, RELEASES } from "./release/records.ts";

for (const version of await releasedVersions()) {
  const { abi, input, bytecode } = await readRecord(version);
  if (bytecode.compiler !== compilerVersion()) {
    console.error(`Release ${version} needs solc ${bytecode.compiler}, and ${compilerVersion()} is installed.`);
    process.exitCode = 1;
    continue;
  }

  const compiled = compileRecord(input, bytecode.contract);
  const found: Record<string, unknown> = { abi: compiled.abi, ...compiled.bytecode };
  const differing = Object.entries({ abi, ...bytecode })
    .filter(([part, recorded]) => !isDeepStrictEqual(recorded, found[part]))
    .map(([part]) => part);
  if (differing.length > 0) {
    console.error(`${RELEASES}/${version}/input.json does not compile to the recorded ${differing.join(", ")}.`);
    process.exitCode = 1;
  } else {
    console.log(`Release ${version} is reproduced by solc ${bytecode.compiler}.`);
    console.log(`  keccak256 of the creation code: ${keccak256(bytecode.creationCode)}`);
  }
}
