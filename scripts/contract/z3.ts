// The solver behind the proofs: the one on the PATH, or else conda-forge's, installed into .toolchain/.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const PREFIX = resolve(".toolchain", "z3");
const LOCAL_Z3 = resolve(PREFIX, process.platform === "win32" ? "Library/bin" : "bin", "z3");
const SECONDS_A_QUERY = 60;

const runs = (program: string): boolean => spawnSync(program, ["--version"], { stdio: "ignore" }).status === 0;

function findZ3(): string {
  const found = [LOCAL_Z3, "z3"].find(runs);
  if (found) return found;

  const installer = ["micromamba", "mamba", "conda"].find(runs);
  if (!installer) throw new Error("The proofs need z3: install it, or micromamba to have it fetched for you.");
  console.error("Taking z3 from conda-forge into .toolchain/ ...");
  const args = ["create", "--yes", "--quiet", "--prefix", PREFIX, "--override-channels", "-c", "conda-forge"];
  spawnSync(installer, [...args, "libz3=5.1"], { stdio: ["ignore", 2, 2] });
  if (!runs(LOCAL_Z3)) throw new Error(`${installer} could not install z3: install it yourself, and run this again.`);
  return LOCAL_Z3;
}

/** Returns a function that answers an SMT-LIB 2 query. */
export function z3Solver(): (query: string) => string {
  const z3 = findZ3();
  return (query) => spawnSync(z3, ["-in", `-T:${SECONDS_A_QUERY}`], { input: query, encoding: "utf8" }).stdout;
}
