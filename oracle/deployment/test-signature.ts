// An approver that cannot sign can never settle a game or be rotated out, so it signs once before it is fixed.
import { type Address, getCreateAddress, type Hex, type LocalAccount } from "viem";
import type { Connected } from "../client/approver/signing-request.ts";
import type { EscrowSetup } from "../escrow/contract.ts";
import { testMessage } from "../protocol/test-signature.ts";
import type { Chain } from "../rpc/connection.ts";
import { readNextNonce } from "../rpc/transact.ts";

export async function signTest({ network }: Chain, account: LocalAccount, setup: EscrowSetup): Promise<Hex> {
  if (account.address !== setup.approver)
    throw new Error(`The approver's key is that of ${account.address}, but --approver is ${setup.approver}.`);
  return account.signTypedData(testMessage(network.chainId, setup));
}

/** The escrow that `deployer` would make next. A test signature is checked as from there: a contract may care who asks. */
export async function nextEscrow(chain: Chain, deployer: Address): Promise<Connected> {
  const { client, network } = chain;
  const nonce = await readNextNonce(chain, deployer);
  return { client, chainId: network.chainId, escrow: getCreateAddress({ from: deployer, nonce: BigInt(nonce) }) };
}
