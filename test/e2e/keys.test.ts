import { createCipheriv, pbkdf2Sync, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { concat, encryptKeystoreJson, getBytes, keccak256, Transaction } from "ethers";
import { serializeTransaction } from "viem";
import { toAccount } from "viem/accounts";
import { loadAccount } from "../../oracle/settings/keys/load.ts";
import { loadSettings } from "../../oracle/settings/settings.ts";
import { approver, operator, referee, startChain } from "../support/chain.ts";
import { cli } from "../support/cli.ts";
import { embed } from "../support/embedded.ts";
import { tempFolder } from "../support/files.ts";
import { afterTest } from "../support/lifetime.ts";
import { serve, serveSettings } from "../support/oracle.ts";
import { sleep } from "../support/wait.ts";

const PASSWORD = " öpen sesame ";
const chain = await startChain();
after(chain.stop);

function saved(content) {
  const path = join(tempFolder(), "keystore.json");
  writeFileSync(path, typeof content === "object" && !Buffer.isBuffer(content) ? JSON.stringify(content) : content);
  return path;
}

const byEthers = async (wallet) => JSON.parse(await encryptKeystoreJson(wallet, PASSWORD, { scrypt: { N: 1024 } }));

/** The format's other key derivation, with no `address`, as Foundry leaves it out. */
function byPbkdf2({ privateKey }) {
  const [salt, iv] = [randomBytes(32), randomBytes(16)];
  const derived = pbkdf2Sync(PASSWORD, salt, 1024, 32, "sha256");
  const ciphertext = createCipheriv("aes-128-ctr", derived.subarray(0, 16), iv).update(getBytes(privateKey));
  const crypto = {
    ...{ cipher: "aes-128-ctr", cipherparams: { iv: iv.toString("hex") }, ciphertext: ciphertext.toString("hex") },
    ...{ kdf: "pbkdf2", kdfparams: { c: 1024, dklen: 32, prf: "hmac-sha256", salt: salt.toString("hex") } },
    mac: keccak256(concat([derived.subarray(16), ciphertext])).slice(2),
  };
  return { version: 3, crypto };
}

const keystore = await byEthers(operator);
const load = (content, more) =>
  loadAccount(loadSettings({ operatorKeystore: saved(content), keystorePassword: PASSWORD, ...more }), "operator");

describe("a keystore", () => {
  for (const [name, content] of [
    ["with scrypt", keystore],
    ["with PBKDF2", byPbkdf2(operator)],
    ["saved by PowerShell", Buffer.from(`\ufeff${JSON.stringify(keystore)}\r\n`, "utf16le")],
  ])
    it(`is read ${name}`, async () => expect((await load(content)).address).to.equal(operator.address));

  const otherIv = { ...keystore, Crypto: { ...keystore.Crypto, cipherparams: { iv: "00".repeat(16) } } };
  for (const [name, content, message, more] of [
    ["a wrong password", keystore, /password is wrong/, { keystorePassword: PASSWORD.trim() }],
    ["a key beside it", keystore, /Keep one/, { operatorKey: operator.privateKey }],
    ["damage that its MAC does not cover", otherIv, new RegExp(`damaged: it names ${operator.address}`)],
    ["other JSON in it", { privateKey: operator.privateKey }, /not a version 3 keystore/],
    ["a bare key in it", operator.privateKey, /not valid JSON/],
  ]) {
    it(`is refused with ${name}`, () =>
      expect(load(content, more)).to.be.rejected.then((error) => {
        expect(error.message).to.match(message);
        expect(error.message).to.not.include(operator.privateKey.slice(2, 10));
      }));
  }
});

describe("serve", () => {
  it("settles with the operator's keystore, beside a referee's key", async () => {
    const oracle = await serve(chain, {
      ISLAND_OPERATOR_KEY: "",
      ISLAND_OPERATOR_KEYSTORE: saved(keystore),
      ISLAND_KEYSTORE_PASSWORD: PASSWORD,
      ISLAND_REFEREE_KEY: referee.privateKey,
    });
    afterTest(oracle.stop);
    expect((await oracle.settledGame()).game.status).to.equal("settled");
  });

  for (const variable of ["ISLAND_APPROVER_KEYSTORE", "ISLAND_DEPLOYER_KEY", "ISLAND_PLAYER_KEYSTORE"]) {
    it(`refuses the approver's key in ${variable}, even from .env`, async () => {
      const cwd = tempFolder();
      const value = variable.endsWith("KEY") ? approver.privateKey : saved(await byEthers(approver));
      writeFileSync(join(cwd, ".env"), `${variable}=${value}\n`);
      const { code, stderr } = await cli(["serve"], { cwd, env: serveSettings(chain) });
      expect(stderr).to.match(new RegExp(`${variable} holds the approver's key`));
      expect(code).to.equal(2);
    });
  }
});

describe("a remote signer", () => {
  it("the library settles through an account that signs only hashes, elsewhere, and not at every try", async () => {
    const signed = [];
    let calls = 0;
    async function kms(hash) {
      await sleep(50);
      if (++calls === 2) throw new Error("The KMS is throttling.");
      return operator.signingKey.sign(hash);
    }
    const account = toAccount({
      address: operator.address.toLowerCase(),
      signMessage: () => expect.fail("The oracle signs only transactions."),
      signTypedData: () => expect.fail("The oracle signs only transactions."),
      async signTransaction(transaction) {
        const { r, s, yParity } = await kms(keccak256(serializeTransaction(transaction)));
        signed.push(serializeTransaction(transaction, { r, s, yParity }));
        return signed.at(-1);
      },
    });
    const oracle = await embed(chain, { operator: account });
    afterTest(oracle.stop);
    const { game } = await oracle.settledGame();
    expect(game.transactions.map(({ hash }) => hash)).to.deep.equal(signed.map((raw) => Transaction.from(raw).hash));
    expect(calls).to.equal(4);
  });
});
