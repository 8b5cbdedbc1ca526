// For every test but the contract's, which Hardhat runs with a mocha of its own making.
export default {
  require: ["test/support/setup.ts"],
  // The limit only ends a test that would hang.
  timeout: 300_000,
  slow: 20_000,
  forbidPending: Boolean(process.env.CI),
  exit: true,
};
