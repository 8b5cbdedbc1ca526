// `npm run test:drills`: the long runs of a whole oracle, through faults, at size, and as the manual has it.
import { globSync } from "node:fs";
import all from "./mocharc.all.js";

/** It takes longest, so it starts first. */
const SLOWEST = "test/drills/simulation.test.ts";

const files = globSync("test/drills/*.test.ts").sort();

// Mocha gives a file to a worker as often as it is named.
export default { ...all, spec: [...new Set([SLOWEST, ...files])], jobs: 4 };
