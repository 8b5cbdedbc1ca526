// Bundles the command line into dist/cli/. Finding and reading its libraries' many files would be most of a command's time.
// An install from git runs this on whatever Node it has, so it is plain JavaScript.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const FOLDER = "dist/cli";

const { metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: { main: "oracle/cli/main.ts", "sqlite-thread": "oracle/store/sqlite-thread.ts" },
  outdir: FOLDER,
  bundle: true,
  // Each command is a file of its own, and what commands share goes into further files.
  splitting: true,
  platform: "node",
  format: "esm",
  // These load a binary from beside their own files.
  external: ["better-sqlite3", "tiny-secp256k1"],
  // The CommonJS libraries call `require` for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
  metafile: true,
  logLevel: "warning",
});

// A file's name has the hash of its content, so those of earlier builds would pile up.
for (const name of readdirSync(join(ROOT, FOLDER))) {
  if (!metafile.outputs[`${FOLDER}/${name}`]) rmSync(join(ROOT, FOLDER, name), { recursive: true, force: true });
}

// The libraries' licences ask that their text go with each copy.
const libraries = Object.keys(metafile.inputs).flatMap((file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
const licences = [...new Set(libraries)].flatMap((library) =>
  readdirSync(join(ROOT, library))
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${library}\n\n${readFileSync(join(ROOT, library, name), "utf8")}`),
);
writeFileSync(join(ROOT, FOLDER, "LICENSES.txt"), licences.join("\n\n"));
