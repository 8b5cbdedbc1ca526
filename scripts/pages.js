// Bundles the pages into dist/assets/. An install from git runs this on whatever Node it has, so it is plain JavaScript.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

await build({
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  entryPoints: ["approve.tsx", "games.tsx", "style.css", "icon.svg"].map((file) => `oracle/web/${file}`),
  outdir: "dist/assets",
  loader: { ".svg": "copy" },
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});
