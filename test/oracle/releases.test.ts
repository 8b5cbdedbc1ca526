import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { escrowBytecode } from "../../oracle/protocol/generated/escrow.ts";
import { RELEASES } from "../../oracle/protocol/generated/releases.ts";
import { start } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";

it("has recorded the contract, as it builds now, as a release", () => {
  expect(
    RELEASES.some(({ creationCode }) => creationCode === escrowBytecode),
    "The contract has changed. Record it with: npm run artifacts -- --release",
  ).to.be.ok;
});

it("reproduces a release from its standard JSON input, and not from one with another source", async () => {
  const cwd = tempFolder();
  const latest = join(ROOT, `contracts/releases/${RELEASES.at(-1).version}`);
  for (const version of [1, 2]) cpSync(latest, join(cwd, `contracts/releases/${version}`), { recursive: true });
  // An empty contract, since the real one takes seconds to compile.
  const file = join(cwd, "contracts/releases/2/input.json");
  const sources = { "project/contracts/IslandEscrow.sol": { content: "contract IslandEscrow {}" } };
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), sources }));

  const { code, stdout, stderr } = await start(process.execPath, [join(ROOT, "scripts/reproduce.ts")], { cwd }).done;
  expect(stdout).to.match(/Release 1 is reproduced/);
  expect(stderr).to.match(/2\/input.json does not compile to the recorded abi, creationCode, runtimeCode/);
  expect(code).to.equal(1);
});
