// `npm run test:drills`: the long runs of a whole oracle, through faults, at size, and as the manual has it.
import all from "./mocharc.all.js";
import { slowestFirst } from "./support/order.js";

const SLOWEST = ["test/drills/simulation.test.ts"];

export default { ...all, spec: slowestFirst(SLOWEST, "test/drills/*.test.ts"), jobs: 4 };
