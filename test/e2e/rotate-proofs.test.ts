import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { rotationSchema } from "../../oracle/deployment/rotate/file.ts";
import { checkProofs } from "../../oracle/deployment/rotate/proofs.ts";
import { readCurrentKeys } from "../../oracle/deployment/rotate/current-keys.ts";
import { connect } from "../../oracle/rpc/connection.ts";
import { deploySafe } from "../contracts/support/safe.ts";
import { approver, keyOf, operator, startChain, stranger } from "../support/chain.ts";
import { inTerminal } from "../support/cli.ts";
import { startKms } from "../support/kms.ts";
import { afterTest } from "../support/lifetime.ts";
import { sign } from "../support/messages.ts";
import { FILE, machine } from "../support/rotation.ts";

const [nextOperator, nextApprover] = ["next operator", "next approver"].map(keyOf);
const bothKeys = { ISLAND_OPERATOR_KEY: operator.privateKey, ISLAND_APPROVER_KEY: approver.privateKey };

// No test rotates this chain's keys.
let safe;
const chain = await startChain({ approverOf: async (signer) => ((safe = await deploySafe(signer)), approver.address) });
after(chain.stop);

const message = { operator: nextOperator.address, approver: nextApprover.address, nonce: "0", deadline: "4294967295" };
const rotation = { version: 1, chainId: "31337", escrow: chain.address, message, signatures: {} };

/** A proof made by another library, from the words of the docs. */
function proofBy(wallet, role, { chainId = 31337, ...changes } = {}) {
  const fields = { purpose: "string", escrow: "address", nonce: "uint256", role: "string", account: "address" };
  const purpose = "I hold this new key. This moves no money.";
  return wallet.signTypedData(
    { name: "IslandEscrow key proof", version: "1", chainId },
    { KeyProof: Object.entries(fields).map(([name, type]) => ({ name, type })) },
    { purpose, escrow: chain.address, nonce: 0, role, account: message[role], ...changes },
  );
}

describe("a new key's proof", () => {
  it("counts only for its own key, chain, escrow, nonce and role", async () => {
    const current = await readCurrentKeys(await connect({ rpcUrls: [chain.url] }), chain.address);
    const check = async (proof) =>
      checkProofs(FILE, rotationSchema.parse({ ...rotation, proofs: { approver: await proof } }), current);
    expect(await check(proofBy(nextApprover, "approver"))).to.deep.equal([
      { role: "operator", address: nextOperator.address, command: `island-escrow rotate prove ${FILE} --as operator` },
    ]);
    for (const proof of [
      proofBy(stranger, "approver"),
      proofBy(nextApprover, "approver", { chainId: 8453 }),
      proofBy(nextApprover, "approver", { escrow: stranger.address }),
      proofBy(nextApprover, "approver", { nonce: 1 }),
      proofBy(nextApprover, "operator", { account: nextApprover.address }),
      sign(nextApprover, chain.domain, "Rotation", message),
      "0x",
    ])
      await expect(check(proof)).to.be.rejectedWith(/proof of the new approver is wrong/);
  });

  it("comes from a KMS key beside the old key in .env, and from a Safe", async () => {
    const kms = await startKms();
    afterTest(kms.stop);
    const here = machine(chain, kms.env);
    writeFileSync(join(here.options.cwd, ".env"), `ISLAND_OPERATOR_KEY=${operator.privateKey}\n`);
    const steps = /^First[^]*prove rotation\.json --as operator[^]*prove rotation\.json --as approver[^]*rotate sign/;
    await here.ends(0, steps, "propose", "--operator", nextOperator.address, "--approver", safe.address);
    await here.ends(1, new RegExp(`but the new operator is ${nextOperator.address}`), "prove");
    await here.ends(0, /proof of the new operator is in/, "prove", "--operator-kms-key", kms.add(nextOperator).arn);

    const request = JSON.parse(await here.ends(0, /KeyProof/, "prove", "--as", "approver", "--external", "--json"));
    const { domain, types, message: wrapped } = request.safe.typedData;
    const owners = await Promise.all(
      safe.owners.slice(1).map((owner) => owner.signTypedData(domain, { SafeMessage: types.SafeMessage }, wrapped)),
    );
    await here.ends(1, /does not accept/, "prove", "--as", "approver", "--signature", owners[0]);
    await here.ends(0, /^Take rotation/, "prove", "--as", "approver", "--signature", owners.join());
    await here.ends(0, /"unproven": \[\]/, "sign", "--yes", "--require-proof", "--json");
  });

  it("stops sign and send where it is wrong, until it is made again", async () => {
    const here = machine(chain, bothKeys);
    const signatures = {
      operator: await sign(operator, chain.domain, "Rotation", message),
      approver: await sign(approver, chain.domain, "Rotation", message),
    };
    here.write({ ...rotation, signatures, proofs: { operator: await proofBy(stranger, "operator") } });
    await here.ends(1, /proof of the new operator is wrong/, "sign", "--as", "approver", "--yes");
    await here.ends(1, /proof of the new operator is wrong/, "send");
    const proof = await proofBy(nextOperator, "operator");
    await here.ends(0, /Both have signed/, "prove", "--as", "operator", "--signature", proof);
    expect(here.read()).to.deep.equal({ ...rotation, signatures, proofs: { operator: proof } });

    const missing = new RegExp(`no proof yet from the new approver ${nextApprover.address}`);
    await here.ends(1, missing, "sign", "--as", "approver", "--yes", "--require-proof");
    await here.ends(1, missing, "send", "--require-proof");
    expect(await chain.escrow.rotationNonce()).to.equal(0n);
  });

  it("is waited for by a person with a hardware wallet", async () => {
    const here = machine(chain);
    here.write(rotation);
    const { code, stdout } = await inTerminal(["rotate", "sign", FILE, "--as", "approver", "--external"], here.options)
      .done;
    expect(stdout).to.match(/no proof yet/);
    expect(stdout).to.not.match(/Final hash/);
    expect(code).to.equal(1);
  });

  it("is only a warning to a script, even one that was started from a terminal", async () => {
    const own = await startChain();
    afterTest(own.stop);
    const here = machine(own, bothKeys);
    const command = `island-escrow rotate prove ${FILE} --as approver`;
    const unproven = [{ role: "approver", address: nextApprover.address, command }];
    const warning = new RegExp(`WARNING: .*new approver ${nextApprover.address}[^]*${command}`);
    const listed = async (...args) => JSON.parse(await here.ends(0, ...args, "--json")).unproven;

    expect(await listed(/becomes/, "propose", "--approver", nextApprover.address)).to.deep.equal(unproven);
    expect(await listed(warning, "sign", "--as", "approver", "--external")).to.deep.equal(unproven);
    const signature = await sign(approver, own.domain, "Rotation", here.read().message);
    for (const args of [
      ["sign", FILE, "--as", "operator", "--yes"],
      ["sign", FILE, "--as", "approver", "--signature", signature],
      ["send", FILE, "--json"],
    ]) {
      const { code, stdout } = await inTerminal(["rotate", ...args], here.options).done;
      expect(stdout).to.match(warning);
      if (args.includes("--json")) expect(JSON.parse(/^\{[^]*\}/m.exec(stdout)[0]).unproven).to.deep.equal(unproven);
      expect(code, stdout).to.equal(0);
    }
    expect(await own.escrow.approver()).to.equal(nextApprover.address);
  });
});
