// The solver behind the proofs: the one on the PATH, or else conda-forge's, installed into .toolchain/.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { installFromCondaForge, prefixOf, runs } from "../conda.js";

const LOCAL_Z3 = resolve(prefixOf("z3"), process.platform === "win32" ? "Library/bin" : "bin", "z3");
const SECONDS_A_QUERY = 60;

function findZ3(): string {
  const found = [LOCAL_Z3, "z3"].find(runs);
  if (found) return found;
  if (installFromCondaForge("z3", "libz3=5.1")) return LOCAL_Z3;
  throw new Error("The proofs need z3: install it, or micromamba to have it fetched for you.");
}

/** Returns a function that answers an SMT-LIB 2 query. */
export function z3Solver(): (query: string) => string {
  const z3 = findZ3();
  return (query) => spawnSync(z3, ["-in", `-T:${SECONDS_A_QUERY}`], { input: query, encoding: "utf8" }).stdout;
}
