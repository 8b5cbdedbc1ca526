// `npm run test:oracle`: every test of the oracle, several files at a time.
import { globSync } from "node:fs";
import common from "../.mocharc.js";

/** These take longest, so they start first and the run does not end with one of them alone. */
const SLOWEST = [
  "simulation",
  "reorgs",
  "providers",
  "database-outage",
  "kms",
  "webhooks",
  "watch",
  "page",
  "store",
  "verify",
  "sender",
];

const files = globSync("test/{e2e,oracle}/**/*.test.ts").sort();

export default {
  ...common,
  // The command line is bundled before the workers start, or each of them would do it.
  require: [...common.require, "test/support/bundle.ts"],
  spec: [...new Set([...SLOWEST.map((name) => `test/e2e/${name}.test.ts`), ...files])],
  parallel: true,
  // More than there are cores, since a test often waits.
  jobs: 5,
};
