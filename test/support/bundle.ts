// The tests start the command line hundreds of times, and loading its modules one by one is most of each start. So they
// run one bundle of today's source. test/package runs the files that ship.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { ROOT } from "./files.ts";

const keepOwnUrls = {
  name: "keep-own-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path))),
    })),
};

const { outputFiles } = await build({
  entryPoints: [join(ROOT, "oracle/cli/main.ts")],
  absWorkingDir: ROOT,
  bundle: true,
  write: false,
  platform: "node",
  format: "esm",
  external: ["better-sqlite3"],
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  plugins: [keepOwnUrls],
});

export const MAIN = join(ROOT, "cache/island-escrow.mjs");

// By a rename, since another test file may be starting it.
mkdirSync(join(ROOT, "cache"), { recursive: true });
writeFileSync(`${MAIN}.${process.pid}`, outputFiles[0].contents);
renameSync(`${MAIN}.${process.pid}`, MAIN);
