// `npm run test:oracle`: the tests of the oracle, but for the drills, several files at a time.
import common from "../.mocharc.js";
import { slowestFirst } from "./support/order.js";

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
].map((name) => `test/e2e/${name}.test.ts`);

export default {
  ...common,
  require: [...common.require, "test/support/before-workers.ts"],
  spec: slowestFirst(SLOWEST, "test/{e2e,oracle}/**/*.test.ts"),
  parallel: true,
  // More than there are cores, since a test often waits.
  jobs: 6,
  // A worker lives for minutes and has memory to spare. So it collects garbage less often, and keeps what it compiled.
  "node-option": ["min-semi-space-size=16", "initial-old-space-size=512", "single-threaded-gc", "no-flush-bytecode"],
};
