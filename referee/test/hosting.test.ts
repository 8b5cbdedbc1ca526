// `init`, and `serve` with its own oracle. test/package/island.test.ts follows the operator's page to a paid game.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect } from "chai";
import { encryptKeystoreJsonSync } from "ethers";
import { privateKeyToAccount } from "viem/accounts";
import { runs } from "../../scripts/conda.js";
import { approver, house, operator, players, referee, startChain } from "../../test/support/chain.ts";
import { cli, inTerminal } from "../../test/support/cli.ts";
import { installPackage } from "../../test/support/debian.ts";
import { ROOT, tempFolder } from "../../test/support/files.ts";
import { startKms } from "../../test/support/kms.ts";
import { afterTest } from "../../test/support/lifetime.ts";
import { needs } from "../../test/support/needs.ts";
import { start } from "../../test/support/processes.ts";
import { until } from "../../test/support/wait.ts";

const bin = join(ROOT, "referee/bin/island-referee.js");
const command = (args, cwd, env) => start(process.execPath, [bin, ...args], { cwd, env });
const savedIn = (cwd) => parseEnv(readFileSync(join(cwd, ".env"), "utf8"));

describe("hosting", () => {
  let chain, flags;
  before(async () => {
    chain = await startChain({ network: "base-sepolia" });
    flags = ["--rpc-url", chain.url, "--site", "island.test", "--fee-recipient", house.address];
    flags.push("--approver", approver.address);
  });
  after(() => chain.stop());

  it("init asks six things, keeps what .env had, and carries on until the escrow is deployed once", async () => {
    const cwd = tempFolder();
    writeFileSync(join(cwd, ".env"), "\ufeff# Mine\r\nREFEREE_TITLE=Île", "utf16le");
    const asking = inTerminal(["init"], { bin, cwd });
    await asking.answer(/RPC provider/, `${chain.url}\r`);
    await asking.answer(/site's host name/, "island.test\r");
    await asking.answer(/oracle's host name/, "\r");
    await asking.answer(/10% of every pot/, house.address.slice(0, -1) + "\r");
    await asking.answer(/It must/, house.address.at(-1) + "\r");
    await asking.answer(/approves each payout/, `${approver.address}\r`);
    await asking.answer(/The buy-in/, "\r");
    const [, test] = await asking.printed(/island-escrow (deploy --test-signature .*\w)/);
    await asking.answer(/Paste the signature/, "\r");
    expect((await asking.done).code).to.equal(2);

    const first = savedIn(cwd);
    expect(first).to.include({ REFEREE_TITLE: "Île", ISLAND_PUBLIC_URL: "https://oracle.island.test" });
    const env = { ISLAND_RPC_URL: chain.url, ISLAND_APPROVER_KEY: approver.privateKey };
    const signature = (await cli(test.split(" "), { env })).stdout.trim();
    const init = (...args) => command(["init", ...args], cwd).done;
    const wallet = privateKeyToAccount(first.ISLAND_OPERATOR_KEY);
    expect((await init("--signature", signature)).stderr).to.include(`${wallet.address} has 0 ETH`);

    await chain.giveEth(wallet);
    const { code, stdout, stderr } = await init("--signature", signature);
    const saved = savedIn(cwd);
    expect([code, saved], stderr).to.deep.equal([0, { ...saved, ...first, ISLAND_TRUST_PROXY: "1" }]);
    expect(await chain.escrow.attach(saved.ISLAND_ESCROW).approver()).to.equal(approver.address);
    expect(stdout).to.include(`  ISLAND_ESCROW=${saved.ISLAND_ESCROW}`).and.not.include("/approve");
    for (const secret of [saved.ISLAND_OPERATOR_KEY, saved.ISLAND_REFEREE_KEY])
      expect(asking.stdout + stdout + stderr).not.to.include(secret.slice(2));
    expect(statSync(join(cwd, ".env")).mode & 0o077).to.equal(0);

    expect((await init("--approver", house.address)).stderr).to.include("--approver cannot change it");
    expect((await init("--buy-in", "2")).code).to.equal(0);
    expect(savedIn(cwd)).to.deep.equal({ ...saved, REFEREE_BUY_IN: "2" });
    expect(await chain.provider.getTransactionCount(wallet.address)).to.equal(1);
  });

  for (const [refused, more, env, words] of [
    [
      "the approver's key",
      [],
      { ISLAND_APPROVER_KEY: approver.privateKey },
      "ISLAND_APPROVER_KEY holds the approver's",
    ],
    ["that key as the host's", [], { REFEREE_HOST_KEY: approver.privateKey }, "REFEREE_HOST_KEY holds the approver's"],
    ["one host name for both", ["--oracle-site", "https://island.test/"], {}, "a host name of its own"],
    ["a key for an address", ["--approver", approver.privateKey], {}, "--approver is not valid"],
  ]) {
    it(`init refuses ${refused}, and writes nothing`, async () => {
      const cwd = tempFolder();
      const { code, stderr } = await command(["init", ...flags, ...more], cwd, env).done;
      expect([code, existsSync(join(cwd, ".env"))]).to.deep.equal([2, false]);
      expect(stderr).to.include(words).and.not.include(approver.privateKey.slice(2));
    });
  }

  it("serve takes keys from a keystore and KMS, and its own oracle limits only strangers", async () => {
    const [cwd, kms] = [tempFolder(), await startKms()];
    afterTest(kms.stop);
    writeFileSync(join(cwd, "referee.json"), encryptKeystoreJsonSync(referee, "word", { scrypt: { N: 2 } }));
    const env = {
      ...kms.env,
      ...{ ISLAND_RPC_URL: chain.url, ISLAND_ESCROW: chain.address, ISLAND_REFEREES: referee.address },
      ...{ ISLAND_REFEREE_KEYSTORE: "referee.json", ISLAND_KEYSTORE_PASSWORD: "word" },
      ...{ ISLAND_OPERATOR_KEY: operator.privateKey, REFEREE_HOST_KMS_KEY: kms.add(players[0]).arn },
      ...{ ISLAND_PORT: "0", REFEREE_HTTP_PORT: "0", ISLAND_RATE_LIMIT: "2", REFEREE_QUICK_BUY_IN: "0.25" },
    };
    const refusalOf = async (changes) => (await command(["serve"], cwd, { ...env, ...changes }).done).stderr;
    expect(await refusalOf({ REFEREE_HOST_KMS_KEY: "alias/none" })).to.include("REFEREE_HOST_KMS_KEY cannot be used");
    expect(await refusalOf({ REFEREE_BUY_IN: "5000" })).to.include("A buy-in must be from 0.01 USDC to 1,000.00 USDC");

    const serving = command(["serve"], cwd, env);
    const [, oracleUrl] = await serving.printed(/"url":"([^"]+)".*the oracle is listening/);
    const [, url] = await serving.printed(/"url":"([^"]+)".*the referee is listening/);
    const status = await until(async () => {
      const status = await (await fetch(`${url}/status.json`)).json();
      return status.games.length === 2 && status;
    });
    expect(status.referee).to.equal(referee.address);
    const buyIns = Object.fromEntries(status.games.map(({ format, buyIn }) => [format, buyIn]));
    expect(buyIns).to.deep.equal({ standard: "1000000", quick: "250000" });
    expect(serving.stdout).not.to.include("requests a minute");

    const codes = [];
    for (const path of ["/games/1", "/approve/1", "/games/1"]) codes.push((await fetch(oracleUrl + path)).status);
    expect(codes).to.deep.equal([200, 404, 429]);
    expect((await serving.signal("SIGTERM")).code).to.equal(0);
    expect(serving.stdout).to.include("the oracle has stopped");
  });
});

const hasSystemd = runs("systemd-analyze") || installPackage("systemd");
needs(hasSystemd, "This needs systemd").it(
  "systemd finds no fault in the unit, whatever the folder's name",
  async () => {
    const cwd = join(tempFolder(), "100% island");
    mkdirSync(cwd);
    writeFileSync(join(cwd, ".env"), "");
    const { stdout: unit } = await command(["unit"], cwd).done;
    async function verify(text) {
      writeFileSync(join(cwd, "island.service"), text);
      const { stdout, stderr } = await start("systemd-analyze", ["verify", "./island.service"], { cwd }).done;
      return (stdout + stderr).match(/.*island\.service.*/g);
    }
    expect(unit).to.include("100%% island\n");
    expect(await verify(unit)).to.equal(null);
    expect(await verify(unit.replace("Restart=always", "Restart=ever"))).to.have.length(1);
  },
);
