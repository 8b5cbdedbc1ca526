// Copies the ABI and bytecode from Hardhat's artifacts into the package's source, so that the package needs no
// compiler. With --check it changes nothing, and fails where the copy differs from what the contracts compile to.
import { readFile, writeFile } from "node:fs/promises";
import { artifacts } from "hardhat";

const COPIES = [
  { contract: "IslandEscrow", name: "escrow", file: "oracle/chain/generated/escrow.ts" },
  { contract: "TestUSDC", name: "testUsdc", file: "oracle/chain/generated/test-usdc.ts" },
];

for (const { contract, name, file } of COPIES) {
  const { abi, bytecode } = await artifacts.readArtifact(contract);
  const source = [
    `// Generated from ${contract}.sol by \`npm run artifacts\`. Do not edit.`,
    `export const ${name}Abi = [`,
    ...abi.map(
      (item) => `  ${JSON.stringify(item, (key, value: unknown) => (key === "internalType" ? undefined : value))},`,
    ),
    `] as const;`,
    ``,
    `export const ${name}Bytecode: \`0x\${string}\` = "${bytecode}";`,
    ``,
  ].join("\n");

  if (!process.argv.includes("--check")) {
    await writeFile(file, source);
  } else if ((await readFile(file, "utf8")) !== source) {
    console.error(`${file} is not what ${contract}.sol compiles to. If the change is meant, run: npm run artifacts`);
    process.exitCode = 1;
  }
}
