// Programs that the checkout needs and the machine lacks come from conda-forge, into the ignored .toolchain/.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** @type {(name: string) => string} */
export const prefixOf = (name) => fileURLToPath(new URL(`../.toolchain/${name}`, import.meta.url));

/** @type {(program: string) => boolean} */
export const runs = (program) => spawnSync(program, ["--version"], { stdio: "ignore" }).status === 0;

/**
 * Installs one package into `prefixOf(name)`. Returns false where there is no conda of any kind, or it fails.
 * @type {(name: string, spec: string) => boolean}
 */
export function installFromCondaForge(name, spec) {
  const installer = ["micromamba", "mamba", "conda"].find(runs);
  if (!installer) return false;
  console.error(`Taking ${spec} from conda-forge into .toolchain/ ...`);
  const args = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefixOf(name),
    "--override-channels",
    "-c",
    "conda-forge",
    spec,
  ];
  return spawnSync(installer, args, { stdio: ["ignore", 2, 2] }).status === 0;
}
