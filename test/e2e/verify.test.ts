import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { NETWORKS } from "../../oracle/chain/networks.ts";
import { publicServices } from "../../oracle/cli/verify.ts";
import { blockscout } from "../../oracle/cli/verify/blockscout.ts";
import { publish } from "../../oracle/cli/verify/publish.ts";
import { sourcify } from "../../oracle/cli/verify/sourcify.ts";
import { approver, house, operator, startChain } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import {
  BLOCKSCOUT_KEY,
  blockscoutError,
  blockscoutSays,
  sourcifyError,
  startBlockscout,
  startSourcify,
} from "../support/verifiers.ts";

// A local chain has no public services, so nothing here can reach a real one.
const chain = await startChain();
after(chain.stop);

const jsonAt = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

async function services(t) {
  const [atSourcify, atBlockscout] = await Promise.all([startSourcify(chain), startBlockscout(chain)]);
  t.after(() => [atSourcify, atBlockscout].forEach(({ stop }) => stop()));
  const env = {
    ISLAND_RPC_URL: chain.url,
    ISLAND_SOURCIFY_URL: atSourcify.url,
    ISLAND_BLOCKSCOUT_URL: atBlockscout.url,
  };
  return { atSourcify, atBlockscout, env };
}

describe("verify", () => {
  it("publishes what deploy recorded to both services, and can be run again", async (t) => {
    const { atSourcify, atBlockscout, env } = await services(t);
    const cwd = tempFolder();
    await cli(["deploy", "--token", chain.token, "--fee-recipient", house.address, "--approver", approver.address], {
      cwd,
      env: { ...env, ISLAND_OPERATOR_KEY: operator.privateKey },
    });
    const { escrow, transactionHash } = jsonAt(cwd, "deployments/local.json");

    const { code, stdout, stderr } = await cli(["verify"], { cwd, env });
    assert.equal(code, 0, stdout + stderr);
    assert.match(stdout, /ok +Sourcify +It is verified, as an exact match\.\n +ok +Blockscout +It is verified\./);
    for (const service of [atSourcify, atBlockscout])
      assert.deepEqual([[...service.verified], service.methods()], [[escrow], "POST GET GET"]);
    assert.equal(JSON.parse(atSourcify.requests[0].body).creationTransactionHash, transactionHash);
    assert.equal(
      new URLSearchParams(atBlockscout.requests[0].body).get("constructorArguments"),
      (await chain.provider.getTransaction(transactionHash)).data.slice(-256),
    );
    assert.ok(!(stdout + stderr).includes(BLOCKSCOUT_KEY));

    const { checks } = JSON.parse((await cli(["verify", "--json"], { cwd, env })).stdout);
    assert.deepEqual(
      checks.map(({ status, details }) => [status, ...details]),
      Array(2).fill(["passed", "It was verified already."]),
    );
    const other = await cli(["verify", "--record", "deployments/local.json", "--escrow", chain.address], { cwd, env });
    assert.match(other.stderr, new RegExp(`is the record of ${escrow}, but ISLAND_ESCROW is`));
  });

  it("needs no record, and goes on with one service when the other refuses", async (t) => {
    const { atSourcify, atBlockscout, env } = await services(t);
    atSourcify.script = [[400, sourcifyError("unsupported_chain", "No such chain.\x1b[2J")]];
    const { code, stdout } = await cli(["verify", "--escrow", chain.address], { env });
    assert.match(stdout, /FAILED +Sourcify +unsupported_chain: No such chain\.\\u\{1b\}/);
    assert.deepEqual([code, [...atBlockscout.verified]], [1, [chain.address]]);
  });

  it("sends nothing for a contract that is not a release", async (t) => {
    const { atSourcify, atBlockscout, env } = await services(t);
    const { code, stderr } = await cli(["verify", "--escrow", chain.token], { env });
    assert.match(stderr, /is no released IslandEscrow/);
    assert.deepEqual([code, atSourcify.requests, atBlockscout.requests], [1, [], []]);
  });

  it("knows the public services of Base, and none for a local chain", () => {
    assert.deepEqual(publicServices(NETWORKS["base-sepolia"]), {
      sourcify: "https://sourcify.dev/server",
      blockscout: "https://base-sepolia.blockscout.com/api",
    });
    assert.deepEqual(publicServices(NETWORKS.local), {});
  });
});

describe("publishing", { concurrency: true }, () => {
  const release = join(ROOT, "contracts/releases/1");
  const { compiler, contract } = jsonAt(release, "bytecode.json");
  const submission = {
    chainId: 31337,
    escrow: chain.address,
    input: jsonAt(release, "input.json"),
    compiler,
    contract,
  };
  const otherCompiler = { compiler: "0.8.20+commit.a1b79de6" };
  const ended = (more) => [200, { isJobCompleted: true, verificationId: "", ...more }];
  const gateway = [502, "<html>Bad gateway</html>"];

  const run = (start, verifier) => (name, setUp, status, detail, methods) =>
    it(`to ${verifier.name}, with ${name}`, async (t) => {
      const { script = [], pending = 0, patienceMs = 120_000, changes, url = (same) => same } = setUp;
      const service = Object.assign(await start(chain), { script: [...script], pending });
      t.after(service.stop);
      const result = await publish(verifier(url(service.url), { ...submission, ...changes }), patienceMs, () => {});
      assert.match(result.details[0], detail);
      assert.equal(result.status, status);
      if (methods) assert.equal(service.methods(), methods);
      if (setUp.pause) assert.ok(service.requests[1].at - service.requests[0].at >= setUp.pause);
    });
  const [toSourcify, toBlockscout] = [run(startSourcify, sourcify), run(startBlockscout, blockscout)];

  for (const to of [toSourcify, toBlockscout]) {
    to("outages", { script: [gateway, null, "drop", gateway] }, "passed", /is verified/, "POST POST GET GET GET");
    to("a rate limit", { script: [[429, {}, { "retry-after": "2" }]], pause: 1_900 }, "passed", /is verified/);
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
});
