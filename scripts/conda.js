// Programs that the checkout needs and the machine lacks come from conda-forge, into the ignored .toolchain/.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** @type {(name: string) => string} */
export const prefixOf = (name) => fileURLToPath(new URL(`../.toolchain/${name}`, import.meta.url));

/** @type {(program: string) => boolean} */
export const runs = (program) => spawnSync(program, ["--version"], { stdio: "ignore" }).status === 0;

/**
 * Installs packages into a new folder. Returns false where there is no conda of any kind, or it fails.
 * @type {(prefix: string, specs: string[]) => boolean}
 */
export function installInto(prefix, specs) {
  const installer = ["micromamba", "mamba", "conda"].find(runs);
  if (!installer) return false;
  console.error(`Taking ${specs.join(", ")} from conda-forge into ${prefix} ...`);
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge", ...specs];
  return spawnSync(installer, args, { stdio: ["ignore", 2, 2] }).status === 0;
}

/** @type {(name: string, spec: string) => boolean} */
export const installFromCondaForge = (name, spec) => installInto(prefixOf(name), [spec]);
