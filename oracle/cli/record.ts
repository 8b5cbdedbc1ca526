// The --record flag of deploy and verify.
import { existsSync } from "node:fs";
import { Option } from "commander";
import { type RecordFile, requireSameNetwork } from "../deployment/record.ts";
import { type FullRecord, fullRecordSchema } from "../protocol/deployment-record.ts";
import type { Network } from "../rpc/networks.ts";
import { jsonFile, type JsonFile } from "./json-file.ts";

export const recordOption = (): Option =>
  new Option("--record <file>", "the deployment record (default: deployments/<network>.json)");

export function openRecord(
  network: Network,
  path = `deployments/${network.name}.json`,
): RecordFile & JsonFile<FullRecord> {
  const file = jsonFile(path, "The deployment record", fullRecordSchema);
  const found = existsSync(path) ? file.read() : undefined;
  if (found) requireSameNetwork(path, found, network);
  return { ...file, path, found };
}
