import { parseEnv } from "node:util";
import { expect } from "chai";
import { cli, inTerminal, startCli } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";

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
  const deployed = await cli(/island-escrow (deploy .*)/.exec(demo.stdout)[1].split(" "), { env, cwd: tempFolder() });
  expect(deployed.code, deployed.stderr).to.equal(0);
  expect(deployed.stderr).to.match(/Next, run doctor\./);

  expect((await demo.signal("SIGINT")).code).to.equal(0);
  for (const url of [env.ISLAND_RPC_URL, env.ISLAND_ORACLE_URL]) await expect(fetch(url)).to.be.rejected;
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
