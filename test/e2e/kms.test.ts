import { cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect } from "chai";
import { id, N, recoverAddress, Transaction, verifyMessage } from "ethers";
import { address } from "../../oracle/cli/address.ts";
import { checkKeys } from "../../oracle/doctor/machine.ts";
import { kmsAccount } from "../../oracle/kms/index.ts";
import { awsVariables } from "../../oracle/settings/keys/aws-variables.ts";
import { loadAccount } from "../../oracle/settings/keys/load.ts";
import { refuseApproverKey } from "../../oracle/settings/keys/refuse-approver.ts";
import { loadSettings } from "../../oracle/settings/settings.ts";
import { approver, operator, referee, startChain, stranger } from "../support/chain.ts";
import { cli, start } from "../support/cli.ts";
import { ROOT, tempFolder } from "../support/files.ts";
import { broken, denied, hung, KMS_CREDENTIALS, kmsError, onSign, slow, startKms, throttled } from "../support/kms.ts";
import { afterTest } from "../support/lifetime.ts";
import { chainSettings, newGameId, serve, serveSettings } from "../support/oracle.ts";
import { spyOn } from "../support/spies.ts";

const [chain, kms] = await Promise.all([startChain(), startKms()]);
Object.assign(process.env, kms.env);
after(chain.stop);
after(kms.stop);
afterEach(() => Object.assign(kms, { faults: [], calls: [] }));

const key = kms.add(operator, { alias: "alias/island/operator" });
const hash = id("a digest");
const signWith = async (options) => (await kmsAccount({ keyId: key.id, ...options })).sign({ hash });

function assertNoSecret(text) {
  for (const secret of [...Object.values(KMS_CREDENTIALS), "111122223333"]) expect(text).to.not.include(secret);
}

const assertFails = (promise, fault, message) =>
  expect(promise).to.be.rejected.then((error) => {
    assertNoSecret(inspect(error, { depth: null }));
    expect(error.fault, error.message).to.equal(fault);
    expect(error.message).to.match(message);
  });

describe("a KMS account", () => {
  it("gives the one form of signature that the contract takes, whatever DER it is given", async () => {
    const shapes = new Set();
    kms.faults = [
      onSign((call, next) => {
        const reply = next(call);
        const der = Buffer.from(reply.body.Signature, "base64");
        const [r, s] = [der.subarray(4, 4 + der[3]), der.subarray(6 + der[3])];
        shapes.add(BigInt(`0x${s.toString("hex")}`) > N / 2n ? "high" : "low");
        if (Math.min(r.length, s.length) < 32) shapes.add("short");
        return reply;
      }),
    ];
    const account = await kmsAccount({ keyId: key.id });
    for (let i = 0; i < 12; i++) {
      const signature = await account.signMessage({ message: `message ${i}` });
      expect(signature).to.match(/^0x[0-9a-f]{128}1[bc]$/);
      expect(BigInt(`0x${signature.slice(66, 130)}`)).to.be.at.most(N / 2n);
      expect(verifyMessage(`message ${i}`, signature)).to.equal(operator.address);
    }
    expect(shapes).to.deep.equal(new Set(["high", "low", "short"]));
    expect([kms.callsTo("GetPublicKey").length, kms.callsTo("Sign").length]).to.deep.equal([1, 12]);
  });

  it("signs legacy and EIP-1559 transactions", async () => {
    const account = await kmsAccount({ keyId: key.id });
    for (const fees of [{ gasPrice: 1n }, { maxFeePerGas: 1n }]) {
      const signed = Transaction.from(await account.signTransaction({ chainId: 8453, to: stranger.address, ...fees }));
      expect([signed.from, signed.chainId]).to.deep.equal([operator.address, 8453n]);
    }
  });

  it("is named by an id, an alias or an ARN, whose region comes first", async () => {
    const far = kms.add(operator, { region: "ap-south-1", alias: "alias/far" });
    const everywhere = kms.add(operator, { id: `mrk-${"1a".repeat(16)}` });
    for (const keyId of [key.id, key.alias, everywhere.id, far.arn, far.arn.replace(/key\/.*/, far.alias)])
      expect((await kmsAccount({ keyId })).address).to.equal(operator.address);
    await assertFails(kmsAccount({ keyId: far.id }), "not_found", /no such key.*region/);
    expect(await kmsAccount({ keyId: far.id, clientConfig: { region: far.region } })).to.be.ok;
  });

  it("sits out a slow answer, throttling and an internal error", async () => {
    const faults = [throttled, broken, slow(50)];
    kms.faults = [onSign((call, next) => faults.shift()(call, next))];
    expect(recoverAddress(hash, await signWith())).to.equal(operator.address);
    expect(kms.callsTo("Sign").length).to.equal(3);
  });

  for (const [name, fault, message, traits] of [
    ["disabled", "disabled", /is disabled/, { state: "Disabled" }],
    ["pending deletion", "pending_deletion", /Cancel the deletion/, { state: "PendingDeletion" }],
    ["pending import", "unavailable", /key state/, { state: "PendingImport" }],
    ["symmetric", "wrong_kind", /key spec ECC_SECG_P256K1/, { spec: "SYMMETRIC_DEFAULT" }],
    ["on another curve", "wrong_kind", /is ECC_NIST_P256, for SIGN_VERIFY/, { spec: "ECC_NIST_P256" }],
    ["not for signing", "wrong_kind", /for KEY_AGREEMENT/, { usage: "KEY_AGREEMENT" }],
  ])
    it(`names a key that is ${name}`, () =>
      assertFails(kmsAccount({ keyId: kms.add(operator, traits).id }), fault, message));

  const quotesToken = () =>
    kmsError("InvalidSignatureException", `The Canonical String: x-amz-security-token:${KMS_CREDENTIALS.sessionToken}`);
  const once = { clientConfig: { maxAttempts: 1 } };
  for (const [name, fault, message, injected, options] of [
    ["a key that may not be read", "denied", /kms:GetPublicKey/, denied],
    ["a key that may not sign", "denied", /kms:Sign/, onSign(denied)],
    ["throttling that lasts", "throttled", /throttling/, onSign(throttled), once],
    ["an outage", "unavailable", /Sign \(KMSInternalException\)/, onSign(broken), once],
    ["a dropped connection", "unavailable", /ECONNRESET/, () => Promise.reject(new Error("drop")), once],
    ["an error page", "unavailable", /no usable answer/, () => ({ status: 502, body: "<h1>Bad Gateway</h1>" }), once],
    [
      "a signature that is not DER",
      "unavailable",
      /no valid signature/,
      onSign(() => ({ body: { Signature: "AAAA" } })),
    ],
    ["a wrong secret, without the token that AWS quotes", "bad_credentials", /wrong or expired/, quotesToken],
    ["a hang", "timeout", /within 0\.2 s/, hung, { timeoutMs: 200 }],
  ]) {
    it(`names ${name}`, () => {
      kms.faults = [injected];
      return assertFails(signWith(options), fault, message);
    });
  }

  it("names credentials that are unknown, or that never come", async () => {
    const unknown = { ...KMS_CREDENTIALS, accessKeyId: "AKIAOTHERDUMMY" };
    await assertFails(signWith({ clientConfig: { credentials: unknown } }), "bad_credentials", /UnrecognizedClient/);
    await assertFails(signWith({ clientConfig: { credentials: hung }, timeoutMs: 50 }), "timeout", /did not answer/);
  });

  it("gives no signature once its alias points at another key, until it points back", async () => {
    const { alias } = kms.add(operator, { alias: "alias/moving" });
    const account = await kmsAccount({ keyId: alias });
    kms.add(stranger, { alias });
    await assertFails(account.sign({ hash }), "other_key", new RegExp(`other than that of ${operator.address}.*alias`));
    kms.add(operator, { alias });
    expect(recoverAddress(hash, await account.sign({ hash }))).to.equal(operator.address);
  });
});

describe("a KMS setting", () => {
  const load = (flags, role = "operator") => loadAccount(loadSettings(flags), role);

  it("sends AWS nothing that is not a key's name", async () => {
    for (const operatorKmsKey of [operator.privateKey, operator.privateKey.slice(2), "operator"])
      await expect(load({ operatorKmsKey })).to.be.rejectedWith(
        /is not valid\. It must be a KMS key's id, its alias written as/,
      );
    expect(kms.calls).to.deep.equal([]);
  });

  it("is refused beside another form of the key, and for the approver", async () => {
    await expect(load({ operatorKmsKey: key.id, operatorKey: operator.privateKey })).to.be.rejectedWith(
      /KMS_KEY are set\. Keep one/,
    );
    await expect(load({ approverKmsKey: key.id }, "approver")).to.be.rejectedWith(/approver's key cannot be in KMS/);
  });

  it("takes from .env only the AWS variables that fit the environment's", () => {
    const file = { AWS_REGION: "r", AWS_PROFILE: "p", AWS_SESSION_TOKEN: "t" };
    expect(awsVariables({ ...file, NODE_OPTIONS: "x", AWS_CA_BUNDLE: "" }, { AWS_REGION: "" })).to.deep.equal(file);
    expect(awsVariables(file, { AWS_ACCESS_KEY_ID: "k" })).to.deep.equal({ AWS_REGION: "r" });
    expect(awsVariables(file, { AWS_REGION: "s", AWS_PROFILE: "q" })).to.deep.equal({});
  });

  it("does not hide the approver's key from serve, even where it cannot be read", async () => {
    const refuse = (flags) => refuseApproverKey(loadSettings(flags), approver.address);
    const hidden = kms.add(approver);
    for (const role of ["operator", "deployer", "referee", "player", "approver"])
      await expect(refuse({ [`${role}KmsKey`]: hidden.id })).to.be.rejectedWith(
        new RegExp(`${role}_KMS_KEY holds the app`, "i"),
      );
    await refuse({ deployerKmsKey: key.id });
    kms.faults = [denied];
    await assertFails(refuse({ deployerKmsKey: hidden.id }), "denied", /DEPLOYER_KMS_KEY.*take the setting out/);
  });

  it("passes doctor only if the key really signs", async () => {
    const examine = () =>
      checkKeys(loadSettings({ operatorKmsKey: key.id }), { operator: operator.address, approver: approver.address });
    const { status, details } = await examine();
    expect(status).to.equal("passed");
    expect(details[0]).to.match(/signs in AWS KMS/);
    kms.faults = [onSign(denied)];
    await assertFails(examine(), "denied", /kms:Sign/);
  });
});

describe("the commands", () => {
  const env = { ...chainSettings(chain), ISLAND_PLAYER_KMS_KEY: key.id };

  it("settle with the operator's key in KMS, and open with the referee's from .env", async () => {
    const oracle = await serve(chain, { ISLAND_OPERATOR_KEY: "", ISLAND_OPERATOR_KMS_KEY: key.alias });
    afterTest(oracle.stop);
    expect((await oracle.settledGame()).game.status).to.equal("settled");
    expect(kms.callsTo("Sign").length).to.be.at.least(3);

    const cwd = tempFolder();
    const { region, id: refereeKey } = kms.add(referee, { region: "us-west-2" });
    writeFileSync(join(cwd, ".env"), `ISLAND_REFEREE_KMS_KEY=${refereeKey}\r\nAWS_REGION="${region}"\r\n`);
    const { stdout, stderr } = await cli(["game", "open", newGameId(), "--buy-in", "1", "--json"], {
      cwd,
      env: { ...chainSettings(chain), ISLAND_ORACLE_URL: oracle.url, AWS_REGION: "" },
    });
    expect(JSON.parse(stdout || "{}").status, stderr).to.equal("open");
    assertNoSecret(oracle.running.stdout + oracle.running.stderr);
  });

  it("deploy with the deployer's key in KMS", async () => {
    await chain.giveEth(stranger);
    const addresses = ["--token", chain.token, "--fee-recipient", referee.address, "--approver", approver.address];
    const keys = ["--deployer-kms-key", kms.add(stranger).arn, "--operator-kms-key", key.id];
    const { stdout, stderr } = await cli(["deploy", ...addresses, ...keys, "--json"], { env });
    const record = JSON.parse(stdout || "{}");
    expect([record.status, record.deployer, record.operator], stderr).to.deep.equal([
      "deployed",
      stranger.address,
      operator.address,
    ]);
  });

  it("print a KMS key's address", async () => {
    const log = spyOn(console, "log", () => {});
    await address.parseAsync(["referee", "--referee-kms-key", kms.add(referee).arn], { from: "user" });
    expect(log.calls[0].arguments).to.deep.equal([referee.address]);
  });

  it("do not serve with the approver's key as the operator's KMS key", async () => {
    const { code, stderr } = await cli(["serve"], {
      env: { ...serveSettings(chain), ISLAND_OPERATOR_KEY: "", ISLAND_OPERATOR_KMS_KEY: kms.add(approver).id },
    });
    expect(stderr).to.match(/is the approver's/);
    expect(code).to.equal(1);
  });

  it("name a region that is missing or empty", async () => {
    for (const AWS_REGION of [undefined, ""]) {
      const { stderr } = await cli(["claim"], { env: { ...env, AWS_REGION } });
      expect(stderr).to.match(/ISLAND_PLAYER_KMS_KEY cannot be used\. No valid AWS region is set/);
    }
  });

  it("name credentials that the SDK cannot find", async () => {
    const { CredentialsProviderError } = await import("@smithy/core/config");
    const credentials = () =>
      Promise.reject(new CredentialsProviderError("Could not load credentials from any providers"));
    await assertFails(signWith({ clientConfig: { credentials } }), "no_credentials", /No usable AWS credentials/);
  });

  it("say what to install where the SDK is not", async () => {
    const app = tempFolder();
    mkdirSync(join(app, "node_modules"));
    for (const name of ["better-sqlite3", "tiny-secp256k1"])
      symlinkSync(realpathSync(join(ROOT, "node_modules", name)), join(app, "node_modules", name));
    for (const path of ["package.json", "bin", "dist/cli"])
      cpSync(join(ROOT, path), join(app, path), { recursive: true });
    const { code, stderr } = await start(process.execPath, [join(app, "bin/island-escrow.js"), "claim"], { env }).done;
    expect(stderr).to.match(/run: npm install @aws-sdk\/client-kms/);
    expect(code).to.equal(1);
  });
});
