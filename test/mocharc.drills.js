// `npm run test:drills`: the long runs of a whole oracle, through faults, at size, and as the manual has it.
import all from "./mocharc.all.js";

// The simulation takes longest, so it starts first.
export default { ...all, spec: ["test/drills/simulation.test.ts", "test/drills/*.test.ts"], jobs: 4 };
