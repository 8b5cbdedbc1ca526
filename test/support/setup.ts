// What mocha loads once in each of its processes, before any test file.
import "./assertions.ts";
import { endFile, endTest } from "./lifetime.ts";

// Each node that runs has a listener for the exit.
process.setMaxListeners(0);

// Only an exit stops the servers that the tests started. And mocha by itself gives a run that is broken off the code 0.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Once for a whole run, so that no test starts a command line that is older than its source. */
export const mochaGlobalSetup = () => import("../../scripts/command-line.js");

export const mochaHooks = {
  beforeAll() {
    // Added this late so that it runs after the file's own hooks.
    this.test.parent.afterAll(endFile);
  },
  afterEach: endTest,
};
