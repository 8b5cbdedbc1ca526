import { type Address, erc20Abi, type Hex } from "viem";
import { USDC_DECIMALS } from "../../protocol/amounts.ts";
import type { Chain } from "../../rpc/connection.ts";
import { isContractsFault } from "../../rpc/errors.ts";

/** Refuses a token that is not this network's USDC. Anyone can give a token that name, so only the address counts. */
export async function requireUsdc({ client, network }: Chain, token: Address): Promise<void> {
  if (network.usdc) {
    if (token !== network.usdc)
      throw new Error(`The token ${token} is not USDC on ${network.name}, which is ${network.usdc}.`);
    return;
  }
  const decimals = await client
    .readContract({ address: token, abi: erc20Abi, functionName: "decimals" })
    .catch((error: unknown) => {
      if (!isContractsFault(error)) throw error;
      throw new Error(`There is no ERC-20 token at ${token}.`);
    });
  if (decimals !== USDC_DECIMALS)
    throw new Error(`The token ${token} has ${decimals} decimals, and USDC has ${USDC_DECIMALS}.`);
}

/** The balance now, or as of one block. */
export function balanceOf({ client }: Chain, token: Address, account: Address, blockHash?: Hex): Promise<bigint> {
  return client.readContract({ address: token, abi: erc20Abi, functionName: "balanceOf", args: [account], blockHash });
}
