// hardhat run scripts/deploy.ts --network base-sepolia
//
// Runs `island-escrow deploy` after Hardhat has compiled. A Hardhat script takes no flags, so each comes from a variable.
import { existsSync } from "node:fs";
import { artifacts, globalOptions } from "hardhat";
import { UsageError } from "../oracle/app/files.ts";
import { explain } from "../oracle/chain/errors.ts";
import { escrowBytecode } from "../oracle/chain/escrow.ts";
import { deploy } from "../oracle/cli/deploy.ts";
import { note } from "../oracle/cli/terminal.ts";

const FLAGS = {
  ISLAND_FEE_RECIPIENT: "--fee-recipient",
  ISLAND_APPROVER: "--approver",
  ISLAND_OPERATOR: "--operator",
  ISLAND_TOKEN: "--token",
  ISLAND_APPROVER_SIGNATURE: "--signature",
  ISLAND_RECORD: "--record",
};

try {
  if (existsSync(".env")) process.loadEnvFile();
  if ((await artifacts.readArtifact("IslandEscrow")).bytecode !== escrowBytecode)
    throw new Error("IslandEscrow.sol does not compile to the bytecode that deploy would send. Run: npm run artifacts");
  for (const variable of ["ISLAND_FEE_RECIPIENT", "ISLAND_APPROVER"])
    if (!process.env[variable]) throw new UsageError(`${variable} is not set. Give it in the environment or in .env.`);

  const args = Object.entries(FLAGS).flatMap(([name, flag]) => (process.env[name] ? [flag, process.env[name]] : []));
  if (globalOptions.network) args.push("--network", globalOptions.network);
  if (process.env.ISLAND_YES === "true") args.push("--yes");
  await deploy.parseAsync(args, { from: "user" });
} catch (error) {
  note(`error: ${explain(error)}`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
