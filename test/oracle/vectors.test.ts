// docs/vectors.json, against ethers and against today's source.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { TypedDataEncoder, Wallet } from "ethers";
import { digestOf, TYPES } from "../../oracle/protocol/typed-data.ts";
import { ROOT } from "../support/files.ts";
import { typesOf } from "../support/messages.ts";
import { AUTHORIZATION_TYPES } from "../support/relay.ts";

const { key, signer, vectors } = JSON.parse(readFileSync(join(ROOT, "docs/vectors.json"), "utf8"));

it("there is a vector for every signed message, and each is right", async () => {
  const wallet = new Wallet(key);
  expect(wallet.address).to.equal(signer);
  expect(vectors.map(({ typedData }) => typedData.primaryType)).to.have.members(
    Object.keys({ ...TYPES, ...AUTHORIZATION_TYPES }),
  );

  for (const { typedData, digest, signature } of vectors) {
    const { domain, primaryType: type, message } = typedData;
    const types = type in TYPES ? typesOf(type) : AUTHORIZATION_TYPES;
    expect(typedData.types, type).to.deep.include(types);
    expect(TypedDataEncoder.hash(domain, types, message), type).to.equal(digest);
    expect(await wallet.signTypedData(domain, types, message), type).to.equal(signature);
    const deployment = { chainId: domain.chainId, escrow: domain.verifyingContract };
    if (type in TYPES) expect(digestOf(deployment, { type, message }), type).to.equal(digest);
  }
});

it("the Result's digest is the one that release bc483ea published", () => {
  const { digest } = vectors.find(({ typedData }) => typedData.primaryType === "Result");
  expect(digest).to.equal("0x4cf9bb16a2cf5b906aac6174985d242987a7ddd59bd96e46701b51109f29d7d2");
});
