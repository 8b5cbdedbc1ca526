// What mocha loads once in each of its processes, before any test file.
import { createRequire } from "node:module";
import "./assertions.ts";
import { endFile, endTest } from "./lifetime.ts";

// Mocha tries require() first. Where a .ts file awaits and then throws, it reports the await and hides the real error.
createRequire(import.meta.url)("mocha/lib/nodejs/esm-utils.cjs").requireOrImport = (file) => import(file);

export const mochaHooks = {
  beforeAll() {
    // Added this late so that it runs after the file's own hooks.
    this.test.parent.afterAll(endFile);
  },
  afterEach: endTest,
};
