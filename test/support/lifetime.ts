// Things that last for one test, or for one file. One process runs many files, so nothing may wait for its exit.

let testSteps = [];
const fileSteps = new Set();

/** Runs `step` when the current test ends, whether or not it passes. Steps run in the order in which they came. */
export const afterTest = (step) => void testSteps.push(step);

/** For support code: runs `step` at the end of every file, after the file's own hooks. */
export const afterEveryFile = (step) => void fileSteps.add(step);

/** A step that fails keeps no other from running. */
async function runAll(steps) {
  const errors = [];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

export function endTest() {
  const steps = testSteps;
  testSteps = [];
  return runAll(steps);
}

export const endFile = () => runAll(fileSteps);
