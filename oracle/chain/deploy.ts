import { type Address, encodeDeployData, getAddress, type Hex, type LocalAccount } from "viem";
import { escrowAbi, escrowBytecode, type EscrowSetup } from "./escrow.ts";
import type { Chain } from "./rpc.ts";
import { requireUsdc } from "./token.ts";
import { transact } from "./transact.ts";

export function deploymentData({ token, feeRecipient, operator, approver }: EscrowSetup): Hex {
  return encodeDeployData({
    abi: escrowAbi,
    bytecode: escrowBytecode,
    args: [token, feeRecipient, operator, approver],
  });
}

export async function deployEscrow(
  chain: Chain,
  deployer: LocalAccount,
  setup: EscrowSetup,
): Promise<{ escrow: Address; blockNumber: number; transactionHash: Hex }> {
  await requireUsdc(chain, setup.token);
  const { contractAddress, blockNumber, transactionHash } = await transact(chain, deployer, {
    data: deploymentData(setup),
  });
  return { escrow: getAddress(contractAddress as Address), blockNumber: Number(blockNumber), transactionHash };
}
