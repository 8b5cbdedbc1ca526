// The released versions of the contract: one numbered folder each under contracts/releases, never changed once written.
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { format, resolveConfig } from "prettier";
import type { ContractRelease } from "../../oracle/protocol/release.ts";

export const RELEASES = "contracts/releases";

export interface Build extends Omit<ContractRelease, "version"> {
  compiler: string;
  /** As explorers want it named: `source:contract`. */
  contract: string;
}

export interface StandardInput {
  language: string;
  sources: Record<string, { content: string }>;
  settings: object;
}

/** The files of a release, by name. */
export interface ReleaseRecord {
  abi: unknown[];
  input: StandardInput;
  bytecode: Build;
}

export async function releasedVersions(): Promise<number[]> {
  return (await readdir(RELEASES))
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);
}

export async function readRecord(version: number): Promise<ReleaseRecord> {
  const read = async (name: keyof ReleaseRecord): Promise<unknown> =>
    JSON.parse(await readFile(`${RELEASES}/${version}/${name}.json`, "utf8"));
  return { abi: await read("abi"), input: await read("input"), bytecode: await read("bytecode") } as ReleaseRecord;
}

export async function writeRecord(version: number, record: ReleaseRecord): Promise<void> {
  await mkdir(`${RELEASES}/${version}`);
  for (const [name, content] of Object.entries(record)) {
    const filepath = `${RELEASES}/${version}/${name}.json`;
    await writeFile(filepath, await format(JSON.stringify(content), { ...(await resolveConfig(filepath)), filepath }));
  }
}
