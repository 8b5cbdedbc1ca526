import {
  type Address,
  encodeDeployData,
  getAddress,
  getCreateAddress,
  type Hex,
  keccak256,
  type LocalAccount,
  parseTransaction,
  type TransactionReceipt,
} from "viem";
import { escrowAbi, escrowBytecode, type EscrowSetup } from "../escrow/contract.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { seeThrough } from "../rpc/see-through.ts";
import { prepare, transact } from "../rpc/transact.ts";
import { requireSoundSetup } from "./setup.ts";

/** A deployment that may or may not have been broadcast. Its sender and nonce fix the address, so it happens once. */
export interface SignedDeployment {
  escrow: Address;
  deployer: Address;
  transactionHash: Hex;
  signedTransaction: Hex;
}

export function deploymentData(
  { token, feeRecipient, operator, approver }: EscrowSetup,
  bytecode = escrowBytecode,
): Hex {
  return encodeDeployData({
    abi: escrowAbi,
    bytecode,
    args: [token, feeRecipient, operator, approver],
  });
}

const nonceOf = (signedTransaction: Hex): number => parseTransaction(signedTransaction).nonce ?? 0;

export async function signDeployment(
  chain: Chain,
  deployer: LocalAccount,
  setup: EscrowSetup,
): Promise<SignedDeployment> {
  const signedTransaction = await prepare(chain, deployer, { data: deploymentData(setup) });
  return {
    escrow: getCreateAddress({ from: deployer.address, nonce: BigInt(nonceOf(signedTransaction)) }),
    deployer: deployer.address,
    transactionHash: keccak256(signedTransaction),
    signedTransaction,
  };
}

/** Whether its nonce is used up with no contract to show. Both are read at one block, as nodes differ in their heads. */
export async function isLost(
  chain: Chain,
  { escrow, deployer, signedTransaction }: SignedDeployment,
): Promise<boolean> {
  const blockNumber = BigInt((await readBlock(chain, "latest")).number);
  const [used, code] = await Promise.all([
    chain.client.getTransactionCount({ address: deployer, blockNumber }),
    chain.client.getCode({ address: escrow, blockNumber }),
  ]);
  return used > nonceOf(signedTransaction) && !code;
}

export interface Deployed {
  escrow: Address;
  blockNumber: number;
  transactionHash: Hex;
}

function deployedBy({ contractAddress, blockNumber, transactionHash }: TransactionReceipt): Deployed {
  return { escrow: getAddress(contractAddress as Address), blockNumber: Number(blockNumber), transactionHash };
}

/** Broadcasts a deployment until it is mined. One that already is only gives its receipt again. */
export async function finishDeployment(chain: Chain, { signedTransaction }: SignedDeployment): Promise<Deployed> {
  return deployedBy(await seeThrough(chain, signedTransaction));
}

/** A deployment with no record, for a chain that is thrown away afterwards. */
export async function deployEscrow(chain: Chain, deployer: LocalAccount, setup: EscrowSetup): Promise<Deployed> {
  await requireSoundSetup(chain, setup);
  return deployedBy(await transact(chain, deployer, { data: deploymentData(setup) }));
}
