import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { isSupported, MINIMUM_NODE } from "../../bin/node-version.js";
import { start } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";

const AS_NODE_20 = [
  "--import",
  'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.20.2"})',
];

it("versions compare as numbers", () => {
  expect(["8.17.0", "20.20.2", "22.9.0", "22.19.0", "24.0.0", "100.0.0"].map(isSupported)).to.deep.equal([
    false,
    false,
    false,
    true,
    true,
    true,
  ]);
});

it("the packages and their READMEs name one version", () => {
  for (const folder of [".", "referee"]) {
    const read = (file) => readFileSync(join(ROOT, folder, file), "utf8");
    expect(JSON.parse(read("package.json")).engines.node).to.equal(`>=${MINIMUM_NODE}`);
    expect(read("README.md")).to.include(`Node ${MINIMUM_NODE} or later`);
  }
});

it("on an old Node, the binary names the version that it needs", async () => {
  const { code, stderr } = await start(process.execPath, [...AS_NODE_20, join(ROOT, "bin/island-escrow.js"), "demo"])
    .done;
  expect([code, stderr]).to.deep.equal([1, "island-escrow needs Node 22.19 or later, and this is Node 20.20.2.\n"]);
});

it("on an old Node with no conda, the set-up says in one line what to install", async () => {
  const clone = tempFolder();
  for (const path of ["package.json", "bin", "scripts/run.js", "scripts/conda.js"])
    cpSync(join(ROOT, path), join(clone, path), { recursive: true });
  const { code, stderr } = await start(process.execPath, [...AS_NODE_20, join(clone, "scripts/run.js")], {
    env: { PATH: clone },
  }).done;
  expect(code).to.equal(1);
  expect(stderr).to.match(/^[^\n]*install Node 24, or micromamba[^\n]*\n$/);
});
