// Builds the subgraph with graph-cli, and holds its WebAssembly to the oracle on one random history.
// SEED=<text> plays another history.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect } from "chai";
import { id } from "ethers";
import { approver, operator, players, referee, startChain } from "../support/chain.ts";
import { start } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { readEntities } from "../support/graphql.ts";
import { sign } from "../support/messages.ts";
import { serve } from "../support/oracle.ts";
import { playRandomHistory } from "../support/random-history.ts";
import { returnDirectly, sendByMistake } from "../support/returns.ts";
import { runSubgraph } from "./host.ts";

const SEED = process.env.SEED ?? "island";
const BUILD = join(ROOT, "subgraph/build");

const ESCROW = "0x5FbDB2315678afecb367f032d93F642f64180aa3";
const RECORD = { version: 1, network: "base", chainId: "8453", escrow: ESCROW, blockNumber: "123" };

function build(network, record) {
  const file = join(tempFolder(), "record.json");
  if (record) writeFileSync(file, JSON.stringify(record));
  return start(process.execPath, [join(ROOT, "scripts/subgraph.ts"), network, "--record", file]).done;
}

async function manifestFor(record) {
  const { code, stdout, stderr } = await build(record.network, record);
  expect(code, stdout + stderr).to.equal(0);
  const yaml = createRequire(join(ROOT, "subgraph/package.json"))("yaml");
  return yaml.parse(readFileSync(join(BUILD, "subgraph.yaml"), "utf8"));
}

describe("npm run subgraph", () => {
  it("builds for base-sepolia, from a record that holds more", async () => {
    const { dataSources } = await manifestFor({ ...RECORD, network: "base-sepolia", chainId: "84532", token: ESCROW });
    const [{ network, source }] = dataSources;
    expect([network, source.address, source.startBlock]).to.deep.equal(["base-sepolia", ESCROW, 123]);
  });

  for (const [name, record, message] of [
    ["no record", undefined, /no such file/],
    ["another network's record", { ...RECORD, network: "base-sepolia" }, /is for base-sepolia .*, not base\./],
    ["another chain's record", { ...RECORD, chainId: "1" }, /chain 1\)/],
    ["a record with no block", { ...RECORD, blockNumber: undefined }, /blockNumber must be/],
    ["a later version", { ...RECORD, version: 2 }, /version must be 1/],
  ]) {
    it(`refuses ${name}`, async () => {
      const { code, stderr } = await build("base", record);
      expect(code).to.equal(2);
      expect(stderr).to.match(message);
    });
  }
});

const SETTLED_ID = 2n ** 100n;

/** The first two players are seated. The third is not, and is never refunded. */
async function settleBesideADeposit(chain) {
  const { escrow, domain } = chain;
  const winners = [players[0].address];
  await chain.send(operator, escrow, "open", SETTLED_ID, 5n, referee.address);
  for (const player of players.slice(0, 3)) await chain.deposit(player, SETTLED_ID);
  await chain.send(operator, escrow, "lock", SETTLED_ID, [...winners, players[1].address]);
  const settlement = { gameId: SETTLED_ID, winners, prize: 9n, fee: 1n, resultHash: id("result") };
  const approval = await sign(approver, domain, "Settlement", settlement);
  await chain.send(operator, escrow, "settle", SETTLED_ID, winners, settlement.resultHash, approval);
}

describe(`the mapping built for base, on the history of seed "${SEED}"`, () => {
  let chain, oracle, manifest, logs;

  before(async () => {
    chain = await startChain({ network: "base" });
    await settleBesideADeposit(chain);
    await returnDirectly(chain, await sendByMistake(chain));
    await playRandomHistory(chain, SEED, 300);
    logs = [];
    for (const log of await chain.provider.getLogs({ address: chain.address, fromBlock: 0 })) {
      logs.push({ ...log, timestamp: (await log.getBlock()).timestamp });
    }
    manifest = await manifestFor({ ...RECORD, escrow: chain.address, blockNumber: String(logs[0].blockNumber) });
    oracle = await serve(chain, { ISLAND_OPERATOR_KEY: undefined });
  });
  after(async () => {
    await oracle?.stop();
    await chain?.stop();
  });

  it("has the same entities as the oracle", async () => {
    expect(manifest.dataSources[0].network).to.equal("base");
    const entities = runSubgraph(BUILD, manifest, logs);
    expect(entities).to.deep.equal(await readEntities(oracle));
    console.log(`${logs.length} logs: ${Object.entries(entities).map(([name, rows]) => `${rows.length} ${name}`)}`);
  });

  it("has the deposits in the escrow that, with the credits, make its balance", async () => {
    const { Deposit, Payout } = runSubgraph(BUILD, manifest, logs);
    const owed = [...Deposit.filter(({ inEscrow }) => inEscrow), ...Payout.filter(({ delivered }) => !delivered)];
    expect(owed.reduce((sum, { amount }) => sum + BigInt(amount), 0n)).to.equal(await chain.balanceOf(chain.address));
    const settled = Deposit.filter(({ game }) => game === String(SETTLED_ID));
    const standings = settled.map(({ status, inEscrow }) => `${status} ${inEscrow}`);
    expect(standings.sort()).to.deep.equal(["HELD true", "SEATED false", "SEATED false"]);
  });

  const without = (serial) => {
    const hashes = [...new Set(logs.map(({ transactionHash }) => transactionHash))];
    return logs.filter(({ transactionHash }) => transactionHash !== hashes[serial - 1]);
  };

  it("stops where a call is missing", () => {
    expect(() => runSubgraph(BUILD, manifest, without(2))).to.throw(/Call 2 of the escrow is missing/);
  });

  it("stops if it starts after the deployment", () => {
    expect(() => runSubgraph(BUILD, manifest, without(1))).to.throw(/start block is later/);
  });
});
