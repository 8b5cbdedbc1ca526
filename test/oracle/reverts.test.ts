import { expect } from "chai";
import { Interface } from "ethers";
import { escrowAbi } from "../../oracle/protocol/generated/escrow.ts";
import { testUsdcAbi } from "../../oracle/protocol/generated/test-usdc.ts";
import { explain, fromReply } from "../../oracle/rpc/errors.ts";

const WALLET = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
const SAMPLES = { address: WALLET, uint256: 1_000_000n, uint8: 2, bytes32: `0x${"11".repeat(32)}`, string: "x" };
const errors = [...escrowAbi, ...testUsdcAbi].filter(({ type }) => type === "error");

const encode = (error, ...args) => new Interface([error]).encodeErrorResult(error.name, args);
const named = (name, ...args) =>
  encode(
    errors.find((error) => error.name === name),
    ...args,
  );
const anvilsWords = (data) => `execution reverted: custom error ${data.slice(0, 10)}: ${data.slice(10)}`;
const sorted = (error, method = "eth_estimateGas") => fromReply(error, { method, status: 200, url: "http://node" });
const told = (data) => explain(sorted({ code: 3, message: anvilsWords(data), data }));

describe("a revert", () => {
  it("is a sentence for every error of the escrow and the practice token", () => {
    expect(errors.length).to.be.above(30);
    for (const error of errors) {
      const data = encode(error, ...error.inputs.map(({ type }) => SAMPLES[type]));
      expect(told(data), error.name)
        .to.match(/\.$/)
        .and.not.to.match(/revert|custom error|undefined/);
    }
  });

  it("gives the values that the error carries", () => {
    const [allowance, repeat] = [
      named("ERC20InsufficientAllowance", WALLET, 0, 2_500_000),
      named("AlreadyDeposited", 7, WALLET),
    ];
    expect([allowance, repeat].map((data) => data.slice(0, 10))).to.deep.equal(["0xfb8f41b2", "0x0a6c8188"]);
    expect(told(allowance)).to.equal(
      "The escrow is allowed to take 0.00 USDC from the wallet, and this needs 2.50 USDC.",
    );
    expect(told(repeat)).to.equal(`${WALLET} has already deposited for game 7. It has paid only once.`);
    expect(told(named("WrongStatus", 7, 4))).to.match(/^Game 7 is cancelled now/);
    expect(told(named("WrongStatus", 7, 0))).to.equal("There is no game 7.");
  });

  it("is told from a wallet's prompt too, with the data or only the node's message", () => {
    const data = named("AlreadyDeposited", 7, WALLET);
    for (const error of [{ message: "Internal JSON-RPC error.", data: { data } }, { message: anvilsWords(data) }])
      expect(sorted(error, "eth_sendTransaction")).to.include({ fault: "reverted", message: told(data) });
  });

  it("puts the strings of Circle's USDC in plain words", () => {
    const reasons = {
      "Pausable: paused": /^USDC is paused/,
      "Blacklistable: account is blacklisted": /^USDC has frozen/,
      "ERC20: transfer amount exceeds allowance": /^The escrow is allowed to take less/,
      "ERC20: transfer amount exceeds balance": /has less USDC than this needs/,
      "FiatTokenV2: authorization is used or canceled": /has been used or cancelled/,
      "FiatTokenV2: authorization is expired": /has expired/,
      "FiatTokenV2: invalid signature": /does not accept the signature/,
    };
    for (const [reason, words] of Object.entries(reasons)) {
      const data = new Interface([]).encodeErrorResult("Error", [reason]);
      expect(sorted({ code: 3, message: "execution reverted", data }).message).to.match(words);
      expect(sorted({ code: -32000, message: `execution reverted: ${reason}` }).message).to.match(words);
    }
  });

  it("of another contract keeps the node's reason, but not a raw selector", () => {
    expect(sorted({ code: 3, message: "execution reverted: GS013" }).message).to.match(/GS013$/);
    expect(told("0x12345678")).to.match(/an error that is neither the escrow's nor USDC's$/);
  });
});
