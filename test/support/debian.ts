// Programs that the tests need: the machine's own, or else Debian's.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";

/** Each place in which a program of that name may be. */
export const onPath = (name) =>
  [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"].map((folder) => join(folder, name));

/** Only as root, as in a container: a test run never asks for a password. Gives whether it has worked. */
export function installPackage(name) {
  if (process.getuid?.() !== 0) return false;
  const apt = (...args) =>
    spawnSync("apt-get", ["-qq", "-o", "DPkg::Lock::Timeout=120", ...args], {
      stdio: ["ignore", "ignore", 2],
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    }).status === 0;
  return apt("update") && apt("install", "--yes", "--no-install-recommends", name);
}
