// Bundles the pages into dist/assets/. An install from git runs this on whatever Node it has, so it is plain JavaScript.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { build } from "esbuild";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** The highest takes over twice as long, to save 2%. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 10 } };

// Each page is one file, so a page that has loaded can withdraw a deposit even after the oracle has gone down.
const { metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: ["approve.tsx", "game.tsx", "games.tsx", "style.css", "icon.svg"].map((file) => `oracle/web/${file}`),
  outdir: "dist/assets",
  loader: { ".svg": "copy" },
  bundle: true,
  minify: true,
  target: "es2022",
  metafile: true,
  logLevel: "warning",
});

for (const name of Object.keys(metafile.outputs)) {
  const file = join(ROOT, name);
  const content = readFileSync(file);
  writeFileSync(`${file}.br`, brotliCompressSync(content, BROTLI));
  writeFileSync(`${file}.gz`, gzipSync(content));
}
