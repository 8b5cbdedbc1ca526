import {
  type Address,
  encodeDeployData,
  getAddress,
  getCreateAddress,
  type Hex,
  keccak256,
  type LocalAccount,
  parseTransaction,
  zeroAddress,
} from "viem";
import { escrowAbi, escrowBytecode, type EscrowSetup } from "../escrow/contract.ts";
import { requireUsdc } from "../escrow/usdc/token.ts";
import { readBlock } from "../rpc/blocks.ts";
import type { Chain } from "../rpc/connection.ts";
import { prepare, seeThrough } from "../rpc/transact.ts";

const USDBC: Address = "0xd9aAEc86B65D86f6A7B5B1b0c42FFA531710b6CA";

/** A deployment that may or may not have been broadcast. Its sender and nonce fix the address, so it happens once. */
export interface SignedDeployment {
  escrow: Address;
  deployer: Address;
  transactionHash: Hex;
  signedTransaction: Hex;
}

export function deploymentData({ token, feeRecipient, operator, approver }: EscrowSetup): Hex {
  return encodeDeployData({
    abi: escrowAbi,
    bytecode: escrowBytecode,
    args: [token, feeRecipient, operator, approver],
  });
}

/** The contract's own rule for its keys, at a deployment and at a rotation. */
export function requireTwoKeys({ operator, approver }: Pick<EscrowSetup, "operator" | "approver">): void {
  for (const [role, address] of Object.entries({ operator, approver }))
    if (address === zeroAddress) throw new Error(`The ${role} is the zero address, which has no key.`);
  if (operator === approver)
    throw new Error(`The operator and the approver are both ${operator}. They must differ, or one key could pay out.`);
}

/** Refuses what the constructor would refuse, and the mistakes that it would fix for ever. */
export async function requireSoundSetup(chain: Chain, setup: EscrowSetup): Promise<void> {
  const { token, feeRecipient } = setup;
  requireTwoKeys(setup);
  if (token === USDBC)
    throw new Error(`The token ${token} is USDbC, an older bridged token, and not USDC. Leave the token out.`);
  await requireUsdc(chain, token);
  if (feeRecipient === zeroAddress) throw new Error("The fee recipient is the zero address.");
  if (feeRecipient === token) throw new Error("The fee recipient is the token itself, where every fee would be lost.");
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

/** Broadcasts a deployment until it is mined. One that already is only gives its receipt again. */
export async function finishDeployment(chain: Chain, { signedTransaction }: SignedDeployment): Promise<Deployed> {
  const { contractAddress, blockNumber, transactionHash } = await seeThrough(chain, signedTransaction);
  return { escrow: getAddress(contractAddress as Address), blockNumber: Number(blockNumber), transactionHash };
}

/** A deployment with no record, for a chain that is thrown away afterwards. */
export async function deployEscrow(chain: Chain, deployer: LocalAccount, setup: EscrowSetup): Promise<Deployed> {
  await requireSoundSetup(chain, setup);
  return finishDeployment(chain, await signDeployment(chain, deployer, setup));
}
