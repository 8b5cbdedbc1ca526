// The bundle of the command line: what it leaves unloaded, and what comes with it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { BIN, start } from "../support/cli.ts";
import { ROOT } from "../support/files.ts";

/** The source of the bundle's files that a command loads. */
async function loadedBy(...args) {
  const hook = `import { registerHooks } from "node:module";
    registerHooks({ load: (url, context, next) => (console.error(url), next(url, context)) });`;
  const { code, stderr } = await start(process.execPath, [
    "--import",
    `data:text/javascript,${encodeURIComponent(hook)}`,
    BIN,
    ...args,
  ]).done;
  expect(code, stderr).to.equal(0);
  const files = stderr.match(/^file:.*\/dist\/cli\/.*$/gm);
  return files.map((url) => readFileSync(new URL(url), "utf8")).join("\n");
}

const librariesIn = (source) => [...new Set(source.match(/(?<=^\/\/ .*node_modules\/)[\w-]+/gm))];

it("--help loads no command, and a question loads none of the server", async () => {
  expect(librariesIn(await loadedBy("--help")))
    .to.include("commander")
    .and.not.include("zod");
  const libraries = librariesIn(await loadedBy("game", "show", "--help"));
  expect(libraries).to.include("zod");
  for (const library of ["fastify", "kysely", "graphql", "pg"]) expect(libraries).to.not.include(library);
});

it("the bundle comes with its libraries' licences", () => {
  const licences = readFileSync(join(ROOT, "dist/cli/LICENSES.txt"), "utf8");
  for (const library of ["viem", "fastify", "@clack/prompts"]) expect(licences).to.include(`node_modules/${library}\n`);
});
