// The tests start the command line hundreds of times, and loading its modules is most of each start. So they run one
// bundle of today's source, from a V8 snapshot in which the libraries are loaded already. test/package runs the files
// that ship.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, globSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./files.ts";

const FOLDER = join(ROOT, "cache/cli");
const SNAPSHOT = join(FOLDER, "snapshot.blob");
const STAMP = join(FOLDER, "stamp");

/** The command line as one file, which Node runs as it does any other. */
export const MAIN = join(FOLDER, "main.mjs");

/** A command ends before V8's best compilers pay for themselves. These save a quarter of a short one's CPU. */
const FLAGS = ["--no-opt", "--liftoff-only", "--single-threaded-gc", "--min-semi-space-size=16"];

/** These load a file from beside their own. */
export const EXTERNAL = ["better-sqlite3", "tiny-secp256k1"];

const keepOwnUrls = {
  name: "keep-own-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path))),
    })),
};

/** A snapshot is made from a script, which cannot import. */
const requireExternals = {
  name: "require-externals",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[^.]/ }, ({ path, kind }) => {
      const isExternal = isBuiltin(path) || EXTERNAL.includes(path);
      return isExternal && kind !== "require-call" ? { path, namespace: "external" } : undefined;
    });
    onLoad({ filter: /./, namespace: "external" }, ({ path }) => ({ contents: `module.exports = require("${path}")` }));
  },
};

async function buildIn(folder) {
  // esbuild lives for a few seconds, and would spend a good part of them in Go's garbage collector.
  process.env.GOGC = "off";
  const { build, stop } = await import("esbuild");
  const common = { absWorkingDir: ROOT, bundle: true, platform: "node", format: "esm", external: EXTERNAL };
  const createRequire = "process.getBuiltinModule('module').createRequire";
  await Promise.all([
    build({
      ...common,
      entryPoints: ["oracle/cli/main.ts"],
      outfile: join(folder, "main.mjs"),
      banner: { js: `const require = ${createRequire}(import.meta.url);` },
      plugins: [keepOwnUrls],
    }),
    build({
      ...common,
      entryPoints: ["test/support/snapshot.ts"],
      outfile: join(folder, "snapshot.cjs"),
      supported: { "dynamic-import": false },
      minifyWhitespace: true,
      banner: { js: "(async (require) => {" },
      footer: {
        js: `})((name) => process.getBuiltinModule(name) ?? ${createRequire}(${JSON.stringify(MAIN)})(name));`,
      },
      plugins: [keepOwnUrls, requireExternals],
    }),
  ]);
  await stop();
  delete process.env.GOGC;

  // What a snapshot can hold differs between versions of Node. Without one the tests are only slower.
  const args = [...FLAGS, "--snapshot-blob", "snapshot.blob", "--build-snapshot", "snapshot.cjs"];
  if (spawnSync(process.execPath, args, { cwd: folder }).status === 0) return ["main.mjs", "snapshot.blob"];
  console.warn("Node could not make a snapshot of test/support/snapshot.ts, so each command will start slowly.");
  rmSync(SNAPSHOT, { force: true });
  return ["main.mjs"];
}

const SOURCES = ["oracle/**/*.ts", "test/support/{bundle,snapshot,resident-main}.ts", "package-lock.json"];
const sources = globSync(SOURCES, { cwd: ROOT });
const hash = createHash("sha256").update(ROOT + process.execPath + process.version + process.env.NODE_OPTIONS);
for (const file of sources.sort()) hash.update(file).update(readFileSync(join(ROOT, file)));
const stamp = hash.digest("hex");

if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== stamp) {
  mkdirSync(FOLDER, { recursive: true });
  const draft = mkdtempSync(join(FOLDER, "draft-"));
  // By a rename, since another test file may be starting it.
  for (const file of await buildIn(draft)) renameSync(join(draft, file), join(FOLDER, file));
  rmSync(draft, { recursive: true });
  writeFileSync(STAMP, stamp);
}

export const HAS_SNAPSHOT = existsSync(SNAPSHOT);

/** What to give Node, before a command's own arguments, to run the command line. */
export const NODE_ARGS = HAS_SNAPSHOT ? [...FLAGS, "--snapshot-blob", SNAPSHOT, MAIN] : [MAIN];
