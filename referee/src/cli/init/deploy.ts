// `island-escrow deploy` takes the approver's proof, deploys the escrow, and carries on after an interruption.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Network } from "island-escrow";
import type { Address } from "viem";

const COMMAND = fileURLToPath(new URL("bin/island-escrow.js", import.meta.resolve("island-escrow/package.json")));

/** It has this terminal. Where it stops short, it has said why, and this process ends with its exit code. */
export function deployEscrow({ name }: Network, flags: string[]): Address {
  const record = `deployments/${name}.json`;
  const args = [COMMAND, "deploy", "--quiet", "--record", record, ...flags];
  const { status, error } = spawnSync(process.execPath, args, { stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) {
    console.error("Your answers and keys are in .env. Run `island-referee init` again to carry on.");
    process.exit(status ?? 1);
  }
  return (JSON.parse(readFileSync(record, "utf8")) as { escrow: Address }).escrow;
}
