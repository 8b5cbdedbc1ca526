/**
 * `describe` and `it` for tests that need something of the machine. Where `isMet` is false they are skipped, and their
 * title says why. In CI, mocha takes a skip for a failure.
 */
export function needs(isMet, otherwise) {
  const skip = (title) => it.skip(`${title} (${otherwise})`);
  return {
    isMet: Boolean(isMet),
    skip,
    describe: (title, define) => (isMet ? describe(title, define) : skip(title)),
    it: (title, test) => (isMet ? it(title, test) : skip(title)),
  };
}
