// What mocha loads once in each of its processes, before any test file.
import { createRequire } from "node:module";
import "./assertions.ts";
import { endFile, endTest } from "./lifetime.ts";

// Mocha tries require() first. Where a .ts file awaits and then throws, it reports the await and hides the real error.
createRequire(import.meta.url)("mocha/lib/nodejs/esm-utils.cjs").requireOrImport = (file) => import(file);

// Each node that runs has a listener for the exit.
process.setMaxListeners(0);

// Only an exit stops the servers that the tests started. And mocha by itself gives a run that is broken off the code 0.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

export const mochaHooks = {
  beforeAll() {
    // Added this late so that it runs after the file's own hooks.
    this.test.parent.afterAll(endFile);
  },
  afterEach: endTest,
};
