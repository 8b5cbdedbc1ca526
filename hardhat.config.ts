import { fileURLToPath } from "node:url";
import hardhatEthers from "@nomicfoundation/hardhat-ethers";
import hardhatChaiMatchers from "@nomicfoundation/hardhat-ethers-chai-matchers";
import hardhatMocha from "@nomicfoundation/hardhat-mocha";
import hardhatNetworkHelpers from "@nomicfoundation/hardhat-network-helpers";
import { configVariable, defineConfig } from "hardhat/config";

// Both profiles share these settings, so the bytecode under test is the bytecode that ships.
// The compiler is npm's solc, which the lock file pins, so a build downloads nothing.
const compiler = {
  version: "0.8.39",
  path: fileURLToPath(import.meta.resolve("solc/soljson.js")),
  settings: { evmVersion: "cancun", optimizer: { enabled: true, runs: 10_000 } },
};

// The handler foresees every refusal, so any revert that reaches the fuzzer is a failure. Its moves take only
// seeds, which a dictionary of known values would just repeat.
const fuzzing = (runs: number, depth: number) => ({
  fuzz: { seed: process.env.FUZZ_SEED ?? "0x1" },
  invariant: { runs, depth, failOnRevert: true, dictionaryWeight: 0 },
});

const network = (chainId: number) => ({ type: "http", chainId, url: configVariable("ISLAND_RPC_URL") }) as const;

export default defineConfig({
  plugins: [hardhatEthers, hardhatChaiMatchers, hardhatMocha, hardhatNetworkHelpers],
  solidity: { profiles: { default: compiler, production: compiler }, splitTestsCompilation: true },
  networks: { base: network(8453), "base-sepolia": network(84532), local: network(31337) },
  paths: { tests: { mocha: "test/contracts", solidity: "test/contracts" } },
  test: { solidity: { profiles: { default: fuzzing(4, 250), long: fuzzing(64, 500) } } },
  coverage: { skipFiles: ["contracts/proofs/**", "contracts/testing/**"] },
});
