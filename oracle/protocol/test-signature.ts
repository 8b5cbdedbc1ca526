// What an approver signs before a deployment, to show that someone holds that address. Its domain has another name and
// no contract, so no escrow and no oracle can take it for a message of theirs.
import type { Address } from "viem";
import { struct } from "./eip712.ts";
import type { WalletTypedData } from "./typed-data.ts";

export type TestMessage = Omit<WalletTypedData, "domain"> & {
  domain: { name: string; version: string; chainId: number };
};

export function testMessage(
  chainId: number,
  { token, feeRecipient, operator, approver }: Record<"token" | "feeRecipient" | "operator" | "approver", Address>,
): TestMessage {
  return {
    domain: { name: "IslandEscrow test signature", version: "1", chainId },
    types: {
      EIP712Domain: struct("string name,string version,uint256 chainId"),
      TestSignature: struct("string purpose,address token,address feeRecipient,address operator,address approver"),
    },
    primaryType: "TestSignature",
    message: { purpose: "I can sign as the approver. This moves no money.", token, feeRecipient, operator, approver },
  };
}
