// hardhat run scripts/deploy.ts --network base-sepolia
//
// Runs `island-escrow deploy` after Hardhat has compiled. A Hardhat script takes no flags, so each comes from a variable.
import { artifacts, globalOptions } from "hardhat";
import { settingsOf } from "../oracle/cli/command.ts";
import { deploy, DEPLOY_SETTINGS } from "../oracle/cli/deploy.ts";
import { note } from "../oracle/cli/terminal.ts";
import { escrowBytecode } from "../oracle/escrow/contract.ts";
import { explain } from "../oracle/rpc/errors.ts";
import { readEnvFile, UsageError } from "../oracle/settings/files.ts";
import { complaintOf, type Need } from "../oracle/settings/needs.ts";

const FLAGS = {
  ISLAND_FEE_RECIPIENT: "--fee-recipient",
  ISLAND_APPROVER: "--approver",
  ISLAND_OPERATOR: "--operator",
  ISLAND_TOKEN: "--token",
  ISLAND_APPROVER_SIGNATURE: "--signature",
  ISLAND_RECORD: "--record",
};

try {
  const file = readEnvFile();
  const valueOf = (variable: string): string | undefined => process.env[variable] ?? file[variable];
  if ((await artifacts.readArtifact("IslandEscrow")).bytecode !== escrowBytecode)
    throw new Error("IslandEscrow.sol does not compile to the bytecode that deploy would send. Run: npm run artifacts");

  const mandatory = ["ISLAND_FEE_RECIPIENT", "ISLAND_APPROVER"].map((variable): Need => ({
    settings: [],
    missing: () => (valueOf(variable) ? [] : [`${variable} is not set. Give it in the environment or in .env.`]),
  }));
  const given = { operator: valueOf("ISLAND_OPERATOR"), signature: valueOf("ISLAND_APPROVER_SIGNATURE") };
  const complaint = complaintOf([...mandatory, ...DEPLOY_SETTINGS], settingsOf({}), given);
  if (complaint.length > 0) throw new UsageError(complaint.join(" "));

  const args = Object.entries(FLAGS).flatMap(([name, flag]) => {
    const value = valueOf(name);
    return value ? [flag, value] : [];
  });
  if (globalOptions.network) args.push("--network", globalOptions.network);
  if (valueOf("ISLAND_YES") === "true") args.push("--yes");
  await deploy.parseAsync(args, { from: "user" });
} catch (error) {
  note(`error: ${explain(error)}`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
