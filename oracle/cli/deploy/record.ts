import { existsSync } from "node:fs";
import { Option } from "commander";
import { type FullRecord, fullRecordSchema } from "../../protocol/deployment-record.ts";
import type { Network } from "../../rpc/networks.ts";
import { type JsonFile, jsonFile } from "../json-file.ts";

export interface RecordFile extends JsonFile<FullRecord> {
  path: string;
  /** What it held when it was opened. */
  found: FullRecord | undefined;
}

export const recordOption = (): Option =>
  new Option("--record <file>", "the deployment record (default: deployments/<network>.json)");

export function openRecord(network: Network, path = `deployments/${network.name}.json`): RecordFile {
  const file = jsonFile(path, "The deployment record", fullRecordSchema);
  const found = existsSync(path) ? file.read() : undefined;
  if (found && (found.chainId !== network.chainId || found.network !== network.name))
    throw new Error(
      `${path} is for "${found.network}" (chain ${found.chainId}), not "${network.name}" (${network.chainId}).`,
    );
  return { ...file, path, found };
}
