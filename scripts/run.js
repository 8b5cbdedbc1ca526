// Runs a command of this checkout with a recent Node and the locked packages, and sets up either where it is missing.
// It is the one script that has to work on an old Node with nothing installed, so it is plain JavaScript.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isSupported, MINIMUM_NODE } from "../bin/node-version.js";
import { installFromCondaForge, prefixOf, runs } from "./conda.js";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const windows = process.platform === "win32";

/** @type {(message: string) => never} */
const fail = (message) => {
  console.error(message);
  process.exit(1);
};

/** @returns {string} the path of a Node that is recent enough */
function findNode() {
  if (isSupported(process.versions.node)) return process.execPath;

  const node = join(prefixOf("node"), windows ? "node.exe" : "bin/node");
  if (runs(node) || installFromCondaForge("node", "nodejs=24")) return node;
  return fail(
    `island-escrow needs Node ${MINIMUM_NODE} or later, not ${process.versions.node}: install Node 24, or micromamba to have it fetched for you.`,
  );
}

/** @type {(file: string) => Record<string, {version: string, optional?: boolean}>} */
const packagesIn = (file) =>
  existsSync(join(root, file)) ? JSON.parse(readFileSync(join(root, file), "utf8")).packages : {};

/** @type {(node: string) => boolean} */
function isInstalled(node) {
  const installed = packagesIn("node_modules/.package-lock.json");
  const locked = Object.entries(packagesIn("package-lock.json")).filter(([path, { optional }]) => path && !optional);
  return (
    locked.every(([path, { version }]) => installed[path]?.version === version) &&
    // An install under an old Node succeeds, but silently leaves out Hardhat's native package.
    spawnSync(node, ["-e", "require('@nomicfoundation/edr')"], { cwd: root }).status === 0
  );
}

const node = findNode();
process.env.PATH = [dirname(node), join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
process.env.NODE_COMPILE_CACHE ??= join(root, "cache", "node");

if (!isInstalled(node)) {
  console.error("Installing the locked packages ...");
  const args = ["ci", "--ignore-scripts", "--include=dev", "--include=optional", "--loglevel=error"];
  if (spawnSync("npm", args, { cwd: root, stdio: ["ignore", 2, 2], shell: windows }).status !== 0)
    fail("npm ci failed.");
}

const [program = "node", ...args] = process.argv.slice(2);
const child = spawn(program, args, { stdio: "inherit", shell: windows });
process.on("SIGINT", () => child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
child.on("error", (error) => fail(`Could not run ${program}: ${error.message}`));
child.on("exit", (code) => process.exit(code ?? 1));
