import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { blockscout } from "../../oracle/deployment/verify/blockscout.ts";
import { etherscan } from "../../oracle/deployment/verify/etherscan.ts";
import { publish } from "../../oracle/deployment/verify/publish.ts";
import { sourcify } from "../../oracle/deployment/verify/sourcify.ts";
import { RELEASES } from "../../oracle/protocol/generated/releases.ts";
import { approver, house, operator, startChain, stranger } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { constructorArguments } from "../support/forgery.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { on, rpcError, startProxy } from "../support/proxy.ts";
import {
  BLOCKSCOUT_KEY,
  blockscoutError,
  blockscoutSays,
  ETHERSCAN_KEY,
  etherscanError,
  sourcifyError,
  startBlockscout,
  startEtherscan,
  startSourcify,
} from "../support/verifiers.ts";

// A local chain has no public services, so nothing here can reach a real one.
const chain = await startChain();
after(chain.stop);

const jsonAt = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

async function services() {
  const started = await Promise.all([startSourcify, startBlockscout, startEtherscan].map((start) => start(chain)));
  afterTest(() => started.forEach(({ stop }) => stop()));
  const [atSourcify, atBlockscout, atEtherscan] = started;
  const env = {
    ISLAND_RPC_URL: chain.url,
    ISLAND_SOURCIFY_URL: atSourcify.url,
    ISLAND_BLOCKSCOUT_URL: atBlockscout.url,
    ISLAND_ETHERSCAN_URL: atEtherscan.url,
  };
  return { atSourcify, atBlockscout, atEtherscan, env, withKey: { ...env, ISLAND_ETHERSCAN_KEY: ETHERSCAN_KEY } };
}

describe("verify", () => {
  it("publishes what deploy recorded to both services, and can be run again", async () => {
    const { atSourcify, atBlockscout, atEtherscan, env, withKey } = await services();
    const cwd = tempFolder();
    await cli(["deploy", "--token", chain.token, "--fee-recipient", house.address, "--approver", approver.address], {
      cwd,
      env: { ...env, ISLAND_OPERATOR_KEY: operator.privateKey },
    });
    const { escrow, transactionHash } = jsonAt(cwd, "deployments/local.json");

    const { code, stdout, stderr } = await cli(["verify"], { cwd, env });
    expect(code, stdout + stderr).to.equal(0);
    expect(stdout).to.match(/ok +Sourcify +It is verified, as an exact match\.\n +ok +Blockscout +It is verified\./);
    for (const service of [atSourcify, atBlockscout])
      expect([[...service.verified], service.methods()]).to.deep.equal([[escrow], "POST GET GET"]);
    expect(JSON.parse(atSourcify.requests[0].body).creationTransactionHash).to.equal(transactionHash);
    expect(new URLSearchParams(atBlockscout.requests[0].body).get("constructorArguments")).to.equal(
      (await chain.provider.getTransaction(transactionHash)).data.slice(-256),
    );
    expect(stdout + stderr).to.not.include(BLOCKSCOUT_KEY);
    expect(stdout).to.match(/Basescan was skipped: it takes an API key in ISLAND_ETHERSCAN_KEY/);

    const { checks, skipped } = JSON.parse((await cli(["verify", "--json"], { cwd, env })).stdout);
    expect(checks.map(({ status, details }) => [status, ...details])).to.deep.equal(
      Array(2).fill(["passed", "It was verified already."]),
    );
    expect(skipped).to.match(/Basescan was skipped/);
    expect(atEtherscan.requests).to.deep.equal([]);

    const keyed = await cli(["verify"], { cwd, env: withKey });
    expect(keyed.stdout).to.match(/ok +Basescan +It is verified\./);
    expect(keyed.stdout + keyed.stderr).to.not.match(new RegExp(`skipped|${ETHERSCAN_KEY}`));
    expect([keyed.code, [...atEtherscan.verified]]).to.deep.equal([0, [escrow]]);

    const other = await cli(["verify", "--record", "deployments/local.json", "--escrow", chain.address], { cwd, env });
    expect(other.stderr).to.match(new RegExp(`is the record of ${escrow}, but ISLAND_ESCROW is`));
  });

  it("sends release 1's own source for an escrow of release 1", async () => {
    const { atSourcify, atBlockscout, env } = await services();
    const setup = [chain.token, house.address, operator.address, approver.address];
    const old = await chain.deploy(chain.escrow.interface, RELEASES[0].creationCode, ...setup);
    const { code } = await cli(["verify", "--escrow", old], { env });
    expect([code, [...atSourcify.verified], [...atBlockscout.verified]]).to.deep.equal([0, [old], [old]]);
  });

  it("needs no record, and goes on with one service when the other refuses", async () => {
    const { atSourcify, atBlockscout, env } = await services();
    atSourcify.script = [[400, sourcifyError("unsupported_chain", "No such chain.\x1b[2J")]];
    const { code, stdout } = await cli(["verify", "--escrow", chain.address], { env });
    expect(stdout).to.match(/FAILED +Sourcify +unsupported_chain: No such chain\.\\u\{1b\}/);
    expect([code, [...atBlockscout.verified]]).to.deep.equal([1, [chain.address]]);
  });

  it("finds the constructor's arguments for Basescan with no record, after a rotation", async () => {
    const { atSourcify, atEtherscan, withKey } = await services();
    const rotation = { operator: operator.address, approver: stranger.address, nonce: 0, deadline: 2 ** 40 };
    const signatures = await Promise.all(
      [operator, approver].map((key) => sign(key, chain.domain, "Rotation", rotation)),
    );
    await chain.send(chain.admin, chain.escrow, "rotate", operator.address, stranger.address, 2 ** 40, ...signatures);
    const { code, stdout } = await cli(["verify", "--escrow", chain.address, "--only", "etherscan"], { env: withKey });
    expect([code, [...atEtherscan.verified], atSourcify.requests], stdout).to.deep.equal([0, [chain.address], []]);
  });

  it("goes on without Basescan where the chain does not show those arguments", async () => {
    const { atSourcify, atEtherscan, withKey } = await services();
    const proxy = await startProxy(chain.url);
    afterTest(proxy.stop);
    proxy.faults = ["eth_getLogs", "eth_getBlockReceipts"].map((name) =>
      on(name, () => rpcError(-32601, "not allowed")),
    );
    const env = { ...withKey, ISLAND_RPC_URL: proxy.url };
    const { code, stdout } = await cli(["verify", "--escrow", chain.address], { env });
    expect(stdout).to.match(/FAILED +Basescan +It needs the constructor's arguments\. Give --record/);
    expect([code, [...atSourcify.verified], atEtherscan.requests]).to.deep.equal([1, [chain.address], []]);
  });

  it("names the missing key where only Basescan is asked for", async () => {
    const { env } = await services();
    const { code, stderr } = await cli(["verify", "--escrow", chain.address, "--only", "etherscan"], { env });
    expect(stderr).to.match(/ISLAND_ETHERSCAN_KEY is not set/);
    expect(code).to.equal(2);
  });

  it("sends nothing for a contract that is not a release", async () => {
    const { atSourcify, atBlockscout, env } = await services();
    const { code, stderr } = await cli(["verify", "--escrow", chain.token], { env });
    expect(stderr).to.match(/is no released IslandEscrow/);
    expect([code, atSourcify.requests, atBlockscout.requests]).to.deep.equal([1, [], []]);
  });
});

describe("publishing", () => {
  const release = join(ROOT, "contracts/releases/2");
  const { compiler, contract } = jsonAt(release, "bytecode.json");
  const submission = {
    chainId: 31337,
    escrow: chain.address,
    input: jsonAt(release, "input.json"),
    compiler,
    contract,
    creation: {
      constructorArguments: constructorArguments(chain.token, house.address, operator.address, approver.address),
    },
  };
  const otherCompiler = { compiler: "0.8.20+commit.a1b79de6" };
  const ended = (more) => [200, { isJobCompleted: true, verificationId: "", ...more }];
  const gateway = [502, "<html>Bad gateway</html>"];

  const run = (start, verifier) => (name, setUp, status, detail, methods) =>
    it(`to ${verifier.name}, with ${name}`, async () => {
      const { script = [], pending = 0, patienceMs = 120_000, changes, argumentField, url = (same) => same } = setUp;
      const service = Object.assign(await start(chain), { script: [...script], pending, argumentField });
      afterTest(service.stop);
      // Its time passes only in its pauses, and they end at once.
      const pauses = [];
      const clock = { now: () => pauses.reduce((sum, ms) => sum + ms, 0), sleep: async (ms) => void pauses.push(ms) };
      const asked = verifier(url(service.url), { ...submission, ...changes });
      const result = await publish(asked, patienceMs, () => {}, clock);
      expect(result.details[0]).to.match(detail);
      expect(result.status).to.equal(status);
      if (methods) expect(service.methods()).to.equal(methods);
      if (setUp.pause) expect(pauses[0]).to.equal(setUp.pause);
    });
  const [toSourcify, toBlockscout] = [run(startSourcify, sourcify), run(startBlockscout, blockscout)];
  const basescan = (url, whole) => etherscan(url, whole.key ?? ETHERSCAN_KEY, whole);
  const toBasescan = run(startEtherscan, basescan);

  for (const to of [toSourcify, toBlockscout, toBasescan]) {
    to("outages", { script: [gateway, null, "drop", gateway] }, "passed", /is verified/, "POST POST GET GET GET");
    to("a rate limit", { script: [[429, {}, { "retry-after": "2" }]], pause: 2_000 }, "passed", /is verified/);
    to("a rate limit past the wait", { script: [[429, {}, { "retry-after": "900" }]] }, "failed", /busy/, "POST");
    to("a service that stays down", { script: Array(9).fill(gateway) }, "failed", /HTTP 502/, "POST POST POST POST");
    to("a web page for an API", { script: Array(9).fill([200, "<html></html>"]) }, "failed", /Check its URL/);
    to("a job that never ends", { pending: Infinity, patienceMs: 1_500 }, "failed", /run verify again later/);
  }

  toSourcify("a slash after its URL", { url: (url) => `${url}/` }, "passed", /exact match/);
  toSourcify("no match", { changes: otherCompiler }, "failed", /^no_match/, "POST GET");
  toSourcify("a partial match", { script: [null, ended({ contract: { match: "match" } })] }, "failed", /exact match/);
  for (const [name, reply, methods] of [
    ["a node that lags", ended({ error: sourcifyError("contract_not_deployed") }), "POST GET POST GET"],
    ["a lost job", [404, sourcifyError("job_not_found")], "POST GET POST GET"],
    ["someone else first", ended({ error: sourcifyError("already_verified") }), "POST GET"],
  ])
    toSourcify(name, { script: [null, reply] }, "passed", /verified/, methods);

  const [failure, already] = [blockscoutSays("Fail - Unable to verify"), "Smart-contract already verified."];
  toBlockscout("no match", { changes: otherCompiler }, "failed", /^Fail - Unable/, "POST GET POST GET");
  toBlockscout("no API key", { url: (url) => url.split("?")[0] }, "failed", /HTTP 401.*API key/);
  toBlockscout("its key echoed", { script: [blockscoutError(`Bad ${BLOCKSCOUT_KEY}`)] }, "failed", /^Bad \[hidden]$/);
  for (const [name, script, methods] of [
    ["an index that lags", [blockscoutError("The address is not a smart contract")], "POST POST GET"],
    ["a lost job", [null, blockscoutSays("Unknown UID")], "POST GET POST GET"],
    ["Sourcify's copy first", [null, failure, blockscoutError(already)], "POST GET POST"],
  ])
    toBlockscout(name, { script }, "passed", /verified/, methods);

  const limit = etherscanError("Max calls per sec rate limit reached (3/sec)");
  for (const [name, script, methods] of [
    ["a rate limit under HTTP 200, which keeps the job", [limit, null, limit], "POST POST GET GET"],
    ["an index that lags", [etherscanError(`Unable to locate ContractCode at ${chain.address}`)], "POST POST GET"],
    ["a queue", [null, etherscanError("Pending in queue")], "POST GET GET"],
    ["a lost job", [null, etherscanError("Unknown UID")], "POST GET POST GET"],
    ["a contract that is verified", [etherscanError("Contract source code already verified")], "POST"],
    ["someone else first", [null, etherscanError("Already Verified")], "POST GET"],
  ])
    toBasescan(name, { script }, "passed", /verified/, methods);
  toBasescan("the old spelling of its field", { argumentField: "constructorArguements" }, "passed", /verified/);
  toBasescan("no match", { changes: otherCompiler }, "failed", /^Fail - Unable.*bytecode/, "POST GET");
  toBasescan("no arguments", { changes: { creation: undefined } }, "failed", /constructor argument/, "POST GET");
  toBasescan("a bad key", { changes: { key: "NOTAKEY" } }, "failed", /from etherscan\.io.*Invalid API Key$/, "POST");
  toBasescan("another chain", { changes: { chainId: 1234567 } }, "failed", /unsupported chainid/, "POST");
  toBasescan("the v1 API", { url: (url) => url.replace("/v2", "") }, "failed", /that of the v2 API/, "POST");
  for (const [name, said, detail] of [
    ["a plan without the chain", "Free API access is not supported for this chain.", /plan .* does not cover/],
    ["the day's calls used up", "Max daily rate limit reached", /^Max daily/],
    ["its key echoed", `No ${ETHERSCAN_KEY} here`, /^No \[hidden] here$/],
  ])
    toBasescan(name, { script: [etherscanError(said)] }, "failed", detail, "POST");
});
