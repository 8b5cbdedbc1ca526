// Copies the ABI, the bytecode and the released versions into the package's source, so that the package needs no
// compiler. With --check it changes nothing, and fails where the copy differs from what the contracts compile to.
// With --release it first records the escrow, as it compiles now, as the next release.
import { readFile, writeFile } from "node:fs/promises";
import { artifacts } from "hardhat";
import { readRecord, releasedVersions, RELEASES, type StandardInput, writeRecord } from "./release/records.ts";

const COPIES = [
  { contract: "IslandEscrow", name: "escrow", file: "oracle/protocol/generated/escrow.ts" },
  { contract: "TestUSDC", name: "testUsdc", file: "oracle/protocol/generated/test-usdc.ts" },
];

async function generate(file: string, origin: string, lines: string[]): Promise<void> {
  const source = [`// Generated from ${origin} by \`npm run artifacts\`. Do not edit.`, ...lines, ``].join("\n");
  if (!process.argv.includes("--check")) {
    await writeFile(file, source);
  } else if ((await readFile(file, "utf8")) !== source) {
    console.error(`${file} is not what ${origin} gives. If the change is meant, run: npm run artifacts`);
    process.exitCode = 1;
  }
}

for (const { contract, name, file } of COPIES) {
  const { abi, bytecode } = await artifacts.readArtifact(contract);
  await generate(file, `${contract}.sol`, [
    `export const ${name}Abi = [`,
    ...abi.map(
      (item) => `  ${JSON.stringify(item, (key, value: unknown) => (key === "internalType" ? undefined : value))},`,
    ),
    `] as const;`,
    ``,
    `export const ${name}Bytecode: \`0x\${string}\` = "${bytecode}";`,
  ]);
}

const escrow = await artifacts.readArtifact("IslandEscrow");
const releases = await Promise.all(
  (await releasedVersions()).map(async (version) => ({ version, ...(await readRecord(version)).bytecode })),
);

if (process.argv.includes("--release") && !releases.some(({ creationCode }) => creationCode === escrow.bytecode)) {
  const { compileRecord } = await import("./release/compile.ts");
  const buildInfo = (await artifacts.getBuildInfoPath(escrow.buildInfoId as string)) as string;
  const { input } = JSON.parse(await readFile(buildInfo, "utf8")) as { input: StandardInput };
  const record = compileRecord(input, `${escrow.inputSourceName}:${escrow.contractName}`);
  const version = (releases.at(-1)?.version ?? 0) + 1;
  await writeRecord(version, record);
  releases.push({ version, ...record.bytecode });
  console.log(`Recorded ${RELEASES}/${version}.`);
}

await generate("oracle/protocol/generated/releases.ts", RELEASES, [
  `import type { ContractRelease } from "../release.ts";`,
  ``,
  `export const RELEASES: ContractRelease[] = [`,
  ...releases.map(
    ({ version, immutables, creationCode, runtimeCode }) =>
      `  ${JSON.stringify({ version, immutables, creationCode, runtimeCode })},`,
  ),
  `];`,
]);
