import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { getCreateAddress, keccak256, Transaction, TypedDataEncoder, verifyTypedData, ZeroAddress } from "ethers";
import { RELEASES } from "../../oracle/protocol/generated/releases.ts";
import { requireSoundSetup } from "../../oracle/deployment/setup.ts";
import { deploymentRecordSchema } from "../../oracle/protocol/deployment-record.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, house, keyOf, operator, startChain, stranger } from "../support/chain.ts";
import { cli, inTerminal, start, startCli } from "../support/cli.ts";
import { neverAnswer } from "../support/faults.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { on, PROVIDER_KEY, startProxy } from "../support/proxy.ts";
import { until } from "../support/wait.ts";

const USDBC = "0xd9aAEc86B65D86f6A7B5B1b0c42FFA531710b6CA";
const ARGS = ["deploy", "--fee-recipient", house.address, "--approver", approver.address];
const WITH_APPROVER = { ISLAND_APPROVER_KEY: approver.privateKey };

const [base, local] = await Promise.all([startChain({ network: "base" }), startChain()]);
after(() => Promise.all([base.stop(), local.stop()]));

const partsOf = ({ domain, types, primaryType, message }) => [domain, { [primaryType]: types[primaryType] }, message];

let machines = 0;

/** A folder, a funded key and a provider of its own, so that no test leaves a trace in another. */
async function machine(chain = base) {
  const [cwd, key, proxy] = [tempFolder(), keyOf(`machine ${++machines}`), await startProxy(chain.url)];
  afterTest(proxy.stop);
  await chain.giveEth(key);
  const path = join(cwd, "deployments", `${chain.network}.json`);
  const env = { ISLAND_RPC_URL: proxy.url, ISLAND_OPERATOR_KEY: key.privateKey };
  const nonce = () => chain.provider.getTransactionCount(key.address, "pending");
  return {
    key,
    proxy,
    path,
    nonce,
    options: (more) => ({ cwd, env: { ...env, ...more } }),
    run: (args, more) => cli([...ARGS, ...args], { cwd, env: { ...env, ...more } }),
    record: () => JSON.parse(readFileSync(path, "utf8")),
    assertRefused({ code, stderr }, expectedCode, message) {
      expect(stderr).to.match(message);
      expect(code).to.equal(expectedCode);
      expect([proxy.callsTo("eth_sendRawTransaction"), existsSync(path)]).to.deep.equal([[], false]);
    },
    /** Kills a run while its broadcast is in the hands of `fault`. */
    async interrupt(fault, reached = () => proxy.callsTo("eth_sendRawTransaction").length) {
      proxy.faults = [on("eth_sendRawTransaction", fault)];
      const running = startCli([...ARGS, "--yes"], { cwd, env: { ...env, ...WITH_APPROVER } });
      await until(reached);
      await running.signal("SIGKILL");
      proxy.faults = [];
    },
  };
}

describe("deploy", () => {
  it("deploys on Base with a test signature from another machine, and only once", async () => {
    const here = await machine();
    const asked = await here.run(["--yes"]);
    here.assertRefused(asked, 2, /approver has not signed yet/);
    expect(asked.stderr).to.match(new RegExp(`fee recipient +${house.address} +can never be changed`));

    const there = await cli(/island-escrow (.*)/.exec(asked.stderr)[1].split(" "), {
      env: { ISLAND_RPC_URL: base.url, ...WITH_APPROVER },
    });
    const signature = there.stdout.trim();
    const typed = JSON.parse(/^\{.*/m.exec(asked.stdout)[0]);
    expect(verifyTypedData(...partsOf(typed), signature)).to.equal(approver.address);
    expect(typed.domain).to.deep.equal({ name: "IslandEscrow test signature", version: "1", chainId: 8453 });

    const otherFee = await here.run(["--yes", "--signature", signature, "--fee-recipient", stranger.address]);
    here.assertRefused(otherFee, 1, /not to the approver/);

    const { code, stdout, stderr } = await here.run(["--yes", "--signature", signature]);
    expect(code, stderr).to.equal(0);
    const record = here.record();
    const receipt = await base.provider.getTransactionReceipt(record.transactionHash);
    const setup = { token: base.token, feeRecipient: house.address, operator: here.key.address };
    expect(record).to.deep.equal({
      ...{ version: 1, status: "deployed", network: "base", chainId: "8453", deployer: here.key.address },
      ...{ escrow: receipt.contractAddress, blockNumber: String(receipt.blockNumber), transactionHash: receipt.hash },
      ...{ ...setup, approver: approver.address, approverSignature: signature },
    });
    expect(deploymentRecordSchema.parse(record).blockNumber).to.equal(receipt.blockNumber);
    for (const field of [...Object.keys(setup), "approver"])
      expect(await base.escrow.attach(record.escrow)[field]()).to.equal(record[field]);
    expect(stdout).to.match(new RegExp(`^ISLAND_NETWORK=base\nISLAND_ESCROW=${record.escrow}\n`));
    expect(stdout + stderr).to.not.match(new RegExp(`${PROVIDER_KEY}|${here.key.privateKey.slice(2)}`));

    expect(JSON.parse((await here.run(["--json"])).stdout)).to.deep.equal(record);
    const other = await here.run(["--yes", "--fee-recipient", stranger.address], WITH_APPROVER);
    expect(other.stderr).to.match(/whose feeRecipient is .* give --record another file/);
    expect(await here.nonce()).to.equal(1);
  });

  it("takes a Safe's test signature from two of its three owners, and not from one", async () => {
    const here = await machine();
    const safe = await deploySafe(base.admin);
    const args = ["--yes", "--approver", safe.address];
    const request = JSON.parse((await here.run([...args, "--json"])).stdout);
    const signatures = await Promise.all(
      safe.owners.slice(0, 2).map((owner) => owner.signTypedData(...partsOf(request.safe.typedData))),
    );
    here.assertRefused(await here.run([...args, "--signature", signatures[0]]), 1, /2 of its owners must sign/);
    await here.run([...args, "--signature", signatures[1], "--signature", signatures[0]]);
    const digest = TypedDataEncoder.hash(...partsOf(request.typedData));
    expect(here.record().approverSignature).to.equal(await safe.sign(digest));
  });

  for (const [name, args, code, message] of [
    ["USDbC", ["--token", USDBC], 1, /is USDbC/],
    ["an approver whose key is another", ["--approver", stranger.address], 1, /approver's key is that of/],
    ["to spend on Base unasked", [], 2, /spends real ETH/],
  ]) {
    it(`refuses ${name}`, async () => {
      const here = await machine();
      here.assertRefused(await here.run(args, WITH_APPROVER), code, message);
    });
  }

  for (const [name, changes, message] of [
    ["another token", { token: base.address }, /is not USDC on base/],
    ["equal keys", { operator: approver.address }, /operator and the approver are both/],
    ["a zero operator", { operator: ZeroAddress }, /operator is the zero address/],
    ["a zero fee recipient", { feeRecipient: ZeroAddress }, /fee recipient is the zero address/],
    ["the token as fee recipient", { feeRecipient: base.token }, /every fee would be lost/],
  ]) {
    it(`refuses ${name}`, async () => {
      const setup = {
        token: base.token,
        feeRecipient: house.address,
        operator: operator.address,
        approver: approver.address,
      };
      await expect(
        requireSoundSetup(await connect({ rpcUrls: [base.url] }), { ...setup, ...changes }),
      ).to.be.rejectedWith(message);
    });
  }

  it("names a deployer with too little ETH", async () => {
    const here = await machine();
    await base.giveEth(here.key, 1n);
    here.assertRefused(await here.run(["--yes"], WITH_APPROVER), 1, new RegExp(`${here.key.address} has 0.0+1 ETH`));
  });

  it("takes Enter for a no on Base", async () => {
    const here = await machine();
    const running = inTerminal(ARGS, here.options(WITH_APPROVER));
    await running.answer(/Spend real ETH/, "\r");
    const { code, stdout } = await running.done;
    here.assertRefused({ code, stderr: stdout }, 1, /Nothing was signed or sent/);
  });

  for (const mined of [false, true]) {
    it(`finishes a deployment that was killed ${mined ? "after" : "before"} the node got it`, async () => {
      const here = await machine();
      if (mined) await here.interrupt((call, next) => next(call).then(neverAnswer), here.nonce);
      else await here.interrupt(neverAnswer);
      const { status, transactionHash, escrow } = here.record();
      expect(status).to.equal("signed");

      expect((await here.run([])).code).to.equal(0);
      const record = here.record();
      expect([record.status, record.transactionHash, record.escrow]).to.deep.equal([
        "deployed",
        transactionHash,
        escrow,
      ]);
      expect(await base.escrow.attach(escrow).approver()).to.equal(approver.address);
      expect(await here.nonce()).to.equal(1);
    });
  }

  it("finishes a deployment that was signed for release 1", async () => {
    const here = await machine();
    await here.interrupt(neverAnswer);
    const record = here.record();
    const transaction = Object.assign(Transaction.from(record.signedTransaction), { signature: null });
    transaction.data = RELEASES[0].creationCode + transaction.data.slice(-256);
    const signedTransaction = await here.key.signTransaction(transaction);
    writeFileSync(
      here.path,
      JSON.stringify({ ...record, signedTransaction, transactionHash: keccak256(signedTransaction) }),
    );

    expect((await here.run([])).code).to.equal(0);
    expect((await base.provider.getCode(record.escrow)).length).to.equal(RELEASES[0].runtimeCode.length);
  });

  it("says so when another transaction took the nonce of an interrupted deployment", async () => {
    const here = await machine();
    await here.interrupt(neverAnswer);
    await base.send(here.key, base.usdc, "approve", stranger.address, 1);
    const { code, stderr } = await here.run(["--yes"], WITH_APPROVER);
    expect(stderr).to.match(/nonce is used up\. Delete deployments\/base\.json/);
    expect([code, await here.nonce()]).to.deep.equal([1, 1]);
  });

  it("sends nothing from a record that was edited", async () => {
    const here = await machine();
    await here.interrupt(neverAnswer);
    const record = here.record();
    writeFileSync(here.path, JSON.stringify({ ...record, feeRecipient: stranger.address }));
    expect((await here.run(["--fee-recipient", stranger.address])).stderr).to.match(/other than the record says/);
    writeFileSync(here.path, JSON.stringify({ ...record, network: "Base " }));
    expect((await here.run([])).stderr).to.match(/is for "Base " \(chain 8453\), not "base"/);
    expect(await here.nonce()).to.equal(0);
  });

  it("sends nothing where another run has written the record meanwhile", async () => {
    const here = await machine();
    const path = join(tempFolder(), "record.json");
    here.proxy.faults = [on("eth_getBalance", (call, next) => (writeFileSync(path, "theirs"), next(call)))];
    here.assertRefused(await here.run(["--yes", "--record", path], WITH_APPROVER), 1, /exists already/);
    expect(readFileSync(path, "utf8")).to.equal("theirs");
  });

  it("deploys on local as a Hardhat script, with no test signature and a deployer of its own", async () => {
    const here = await machine(local);
    const { env } = here.options({
      ISLAND_DEPLOYER_KEY: here.key.privateKey,
      ISLAND_OPERATOR_KEY: operator.privateKey,
      ISLAND_FEE_RECIPIENT: house.address,
      ISLAND_APPROVER: approver.address,
      ISLAND_TOKEN: local.token,
      ISLAND_RECORD: here.path,
    });
    const args = ["run", "--no-compile", "scripts/deploy.ts", "--network", "local"];
    const { code, stderr } = await start(join(ROOT, "node_modules/.bin/hardhat"), args, { cwd: ROOT, env }).done;
    expect(code, stderr).to.equal(0);
    const { escrow, approverSignature } = here.record();
    expect([escrow, approverSignature]).to.deep.equal([getCreateAddress({ from: here.key.address, nonce: 0 }), null]);
    expect(await local.escrow.attach(escrow).operator()).to.equal(operator.address);
  });
});
