// Builds the subgraph for a network, with the address and the start block of a deployment record.
import { execFileSync, execSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, program } from "commander";
import { type DeploymentRecord, deploymentRecordSchema } from "../oracle/protocol/deployment-record.ts";
import { decode } from "../oracle/protocol/fields.ts";
import { escrowAbi } from "../oracle/protocol/generated/escrow.ts";
import { NETWORKS } from "../oracle/rpc/networks.ts";
import { readJson } from "../oracle/settings/json-files.ts";

/** The Graph calls them by the same names. */
const GRAPH_NETWORKS = ["base", "base-sepolia"] as const;
type GraphNetwork = (typeof GRAPH_NETWORKS)[number];

const FOLDER = join(import.meta.dirname, "../subgraph");
const inFolder = (path: string): string => join(FOLDER, path);

async function readRecord(network: GraphNetwork, path: string): Promise<DeploymentRecord> {
  try {
    const record = decode(deploymentRecordSchema, await readJson(path, "It"), "It");
    if (record.network === network && record.chainId === NETWORKS[network].chainId) return record;
    throw new Error(`It is for ${record.network} (chain ${record.chainId}), not ${network}.`);
  } catch (error) {
    return program.error(`The deployment record ${path} cannot be used. ${(error as Error).message}`, { exitCode: 2 });
  }
}

function install(): void {
  const changed = (path: string): number => statSync(inFolder(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") >= changed("package-lock.json")) return;
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", { cwd: FOLDER, stdio: "inherit" });
}

function writeManifest(record: DeploymentRecord): void {
  const template = readFileSync(inFolder("subgraph.template.yaml"), "utf8");
  const manifest = template.replace(/^#.*\n/, "").replace(/\$(\w+)/g, (_, field: string) => String(record[field]));
  writeFileSync(inFolder("subgraph.yaml"), manifest);
  writeFileSync(inFolder("abi.json"), JSON.stringify(escrowAbi.filter(({ type }) => type === "event")));
}

function graph(command: string): void {
  execFileSync(process.execPath, [inFolder("node_modules/@graphprotocol/graph-cli/bin/run.js"), command], {
    cwd: FOLDER,
    stdio: "inherit",
    env: { ...process.env, GRAPH_SKIP_NEW_VERSION_CHECK: "true" },
  });
}

await program
  .name("npm run subgraph --")
  .description("Install graph-cli, and build the subgraph into subgraph/build.")
  .addArgument(new Argument("<network>").choices(GRAPH_NETWORKS))
  .option("--record <file>", "the deployment record (default: deployments/<network>.json)")
  .action(async (network: GraphNetwork, options: { record?: string }) => {
    const record = await readRecord(network, options.record ?? `deployments/${network}.json`);
    install();
    writeManifest(record);
    graph("codegen");
    graph("build");
  })
  .parseAsync();
