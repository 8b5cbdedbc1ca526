// A machine that takes part in a rotation.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { cli } from "./cli.ts";
import { tempFolder } from "./files.ts";
import { chainSettings } from "./oracle.ts";

export const FILE = "rotation.json";

/** A folder with settings of its own. */
export function machine(chain, keys = {}) {
  const options = { cwd: tempFolder(), env: { ...chainSettings(chain), ...keys } };
  const path = join(options.cwd, FILE);
  async function ends(expectedCode, pattern, verb, ...args) {
    const { code, stdout, stderr } = await cli(["rotate", verb, FILE, ...args], options);
    expect(stdout + stderr).to.match(pattern);
    expect(code).to.equal(expectedCode);
    return stdout;
  }
  return {
    options,
    path,
    ends,
    read: () => JSON.parse(readFileSync(path, "utf8")),
    write: (rotation) => writeFileSync(path, JSON.stringify(rotation)),
  };
}
