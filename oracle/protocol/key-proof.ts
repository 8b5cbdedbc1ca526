// What a new key signs before a rotation, to show that someone holds that address. Its domain has another name and no
// contract, so no escrow and no oracle can take it for a message of theirs.
import type { Address } from "viem";
import { struct } from "./eip712.ts";
import type { TestMessage } from "./test-signature.ts";
import type { Deployment } from "./typed-data.ts";

export interface NewKey {
  /** That of the rotation. */
  nonce: bigint;
  role: "operator" | "approver";
  account: Address;
}

export function keyProofMessage({ chainId, escrow }: Deployment, { nonce, role, account }: NewKey): TestMessage {
  return {
    domain: { name: "IslandEscrow key proof", version: "1", chainId },
    types: {
      EIP712Domain: struct("string name,string version,uint256 chainId"),
      KeyProof: struct("string purpose,address escrow,uint256 nonce,string role,address account"),
    },
    primaryType: "KeyProof",
    message: { purpose: "I hold this new key. This moves no money.", escrow, nonce: String(nonce), role, account },
  };
}
