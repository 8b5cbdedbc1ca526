import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect } from "chai";
import { startChain, stranger } from "../support/chain.ts";
import { cli, inTerminal, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { chainSettings } from "../support/oracle.ts";

const balancesIn = (output) =>
  Object.fromEntries(
    [...output.split("Balances, read from the chain")[1].matchAll(/^ +(\w[\w ]*?) +0x\w+ +([\d.]+) USDC/gm)].map(
      ([, name, usdc]) => [name, usdc],
    ),
  );

const PAID = {
  ASH: "9.00",
  MOSS: "10.00",
  BIRCH: "9.00",
  SLOE: "10.00",
  CEDAR: "12.60",
  OAK: "9.00",
  "The house": "0.40",
  "The escrow": "0.00",
};

it("with no terminal, the demo says that it approves, and with --keep it leaves a deployment to use", async () => {
  const demo = startCli(["demo", "--keep"]);
  await demo.printed(/ISLAND_PLAYER_KEY=\w+\n/);
  expect(demo.stdout).to.match(
    /MOSS is turned away[^]*SLOE is turned away: You did not answer[^]*OAK, the host[^]*a house bot[^]*Round 4[^]*playing the approver too/,
  );
  expect(balancesIn(demo.stdout)).to.deep.equal(PAID);

  const env = parseEnv(demo.stdout.slice(demo.stdout.indexOf("ISLAND_")));
  expect((await cli(["game", "open", 2, "--buy-in", 1], { env })).code).to.equal(0);
  expect((await cli(["deposit", 2, "--max", 1, "--relay"], { env })).stdout).to.match(/Deposited 1\.00 USDC/);

  const cwd = tempFolder();
  async function run(args, options) {
    const { code, stdout, stderr } = await cli(args, { env, cwd, ...options });
    expect(code, stdout + stderr).to.equal(0);
    return stdout + stderr;
  }
  const players = parseEnv(demo.stdout.slice(demo.stdout.indexOf("PLAYER_2=")));
  for (const number of [2, 3, 4, 5, 6]) {
    const asPlayer = { env: { ...env, ISLAND_PLAYER_KEY: players[`PLAYER_${number}_KEY`] } };
    expect(await run(["deposit", 2, "--max", 1], asPlayer)).to.include(players[`PLAYER_${number}`]);
  }
  expect(await run(["fund", stranger.address, "--usdc", "2.50", "--no-eth"])).to.match(/has 2\.50 USDC and 0 ETH/);
  expect(await run(["fund", stranger.address])).to.match(/has 102\.50 USDC and 10 ETH/);
  await run(["deposit", 2, "--max", 1], { env: { ...env, ISLAND_PLAYER_KEY: stranger.privateKey } });

  // The host staked 1 USDC in the demo's game, and lost it.
  expect(await run(["report", "--receipts", "receipts"])).to.match(
    /owed at the end +7\.00 USDC[^]*in fees +0\.40[^]*earned in all +-0\.60[^]*deploy +1 [^]*relayed_deposit +1 /,
  );
  for (const args of [
    ["backup", "copy"],
    ["audit"],
    ["receipt", "verify", 1],
    ["wallet"],
    ["approve-all"],
    ["page", "site"],
  ])
    await run(args);

  const asOracle = { env: {}, cwd: /^# +cd '?(.*?)'?$/m.exec(demo.stdout)[1] };
  expect(await run(["doctor"], asOracle)).to.match(/Passed\./);
  const replica = startCli(["serve"], asOracle);
  await replica.printed(/the index has caught up/);
  expect((await replica.signal("SIGTERM")).code).to.equal(0);
  const rotation = join(cwd, "rotation.json");
  await run(["rotate", "propose", rotation, "--approver", stranger.address]);
  await run(["rotate", "sign", rotation, "--as", "approver", "--yes"]);
  await run(["rotate", "sign", rotation, "--as", "operator", "--yes"], asOracle);
  await run(["rotate", "send", rotation]);

  const deployed = await cli(/island-escrow (deploy .*)/.exec(demo.stdout)[1].split(" "), { env, cwd: tempFolder() });
  expect(deployed.code, deployed.stderr).to.equal(0);
  expect(deployed.stderr).to.match(/Next, run doctor\./);

  expect((await demo.signal("SIGINT")).code).to.equal(0);
  for (const url of [env.ISLAND_RPC_URL, env.ISLAND_ORACLE_URL]) await expect(fetch(url)).to.be.rejected;
});

it("fund sends nothing on a public network, or to the escrow", async () => {
  const chain = await startChain({ network: "base-sepolia" });
  afterTest(chain.stop);
  for (const [wallet, complaint] of [
    [stranger.address, /only on a local chain/],
    [chain.address, /That is the escrow/],
  ]) {
    const { code, stderr } = await cli(["fund", wallet], { env: chainSettings(chain) });
    expect([code, await chain.balanceOf(wallet)]).to.deep.equal([2, 0n]);
    expect(stderr).to.match(complaint);
  }
});

it("at a terminal, the demo asks, and pays only after a yes", async () => {
  for (const [keys, balances] of [
    ["y", PAID],
    ["n", { ...PAID, CEDAR: "9.00", "The house": "0.00", "The escrow": "4.00" }],
  ]) {
    const demo = inTerminal(["demo"]);
    await demo.answer(/Pay out 4\.00 USDC/, keys);
    expect((await demo.done).code).to.equal(0);
    expect(balancesIn(demo.stdout)).to.deep.equal(balances);
  }
});
