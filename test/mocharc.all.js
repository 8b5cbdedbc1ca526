// `npm run test:oracle`: the tests of the oracle, but for the drills, several files at a time.
import { globSync } from "node:fs";
import common from "../.mocharc.js";

/** These take longest, so they start first and the run does not end with one of them alone. */
const SLOWEST = [
  "sender",
  "reorgs",
  "store",
  "bursts",
  "creation",
  "serve",
  "page",
  "player-pages",
  "webhooks",
  "relay",
];

const files = globSync("test/{e2e,oracle}/**/*.test.ts").sort();

export default {
  ...common,
  // The command line is bundled before the workers start, or each of them would do it.
  require: [...common.require, "test/support/bundle.ts", "test/support/before-workers.ts"],
  spec: [...new Set([...SLOWEST.map((name) => `test/e2e/${name}.test.ts`), ...files])],
  parallel: true,
  // More than there are cores, since a test often waits.
  jobs: 6,
  // A worker lives for minutes and has memory to spare. So it collects garbage less often, and keeps what it compiled.
  "node-option": ["min-semi-space-size=16", "initial-old-space-size=512", "single-threaded-gc", "no-flush-bytecode"],
};
