import { expect } from "chai";
import { serializeTransaction } from "viem";
import { deploymentData } from "../../oracle/deployment/deploy.ts";
import { requireSameNetwork, requireSameSetup } from "../../oracle/deployment/record.ts";
import { NETWORKS } from "../../oracle/rpc/networks.ts";

describe("a deployment's record", () => {
  const [token, feeRecipient, operator, approver, other] = [..."12345"].map((digit) => `0x${digit.repeat(40)}`);
  const setup = { token, feeRecipient, operator, approver };
  const signedTransaction = serializeTransaction({ type: "eip1559", chainId: 8453, data: deploymentData(setup) });
  const record = { ...setup, status: "signed", network: "base", chainId: 8453, signedTransaction };

  it("serves only the network that both its name and its chain id say", () => {
    const check = (changes) => requireSameNetwork("base.json", { ...record, ...changes }, NETWORKS.base);
    check({});
    expect(() => check({ chainId: 84532 })).to.throw('base.json is for "base" (chain 84532), not "base" (8453).');
    expect(() => check({ network: "local" })).to.throw('is for "local" (chain 8453)');
  });

  for (const field of Object.keys(setup)) {
    it(`is not finished for another ${field}, even once it is edited to say so`, () => {
      const wanted = { ...setup, [field]: other };
      requireSameSetup("base.json", record, setup);
      expect(() => requireSameSetup("base.json", record, wanted)).to.throw(`whose ${field} is ${setup[field]}`);
      expect(() => requireSameSetup("base.json", { ...record, ...wanted }, wanted)).to.throw(/other than the record/);
    });
  }
});
