// The programs and the style that the site hands out. Each is made into one file when it is first asked for.
import { fileURLToPath } from "node:url";

/** `entry` is from the package's folder. */
export function bundled(entry: string, platform: "node" | "browser"): () => Promise<string> {
  async function build(): Promise<string> {
    const esbuild = await import("esbuild");
    const { outputFiles } = await esbuild.build({
      absWorkingDir: fileURLToPath(new URL("../..", import.meta.url)),
      entryPoints: [entry],
      bundle: true,
      format: "esm",
      platform,
      target: "es2022",
      // Whoever runs play.mjs should be able to read it first.
      minify: platform === "browser",
      write: false,
    });
    return outputFiles.map(({ text }) => text).join("");
  }
  let text: string | undefined;
  let building: Promise<string> | undefined;
  return async () => (text ??= await (building ??= build().finally(() => (building = undefined))));
}
