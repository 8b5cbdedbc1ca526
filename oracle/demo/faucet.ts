// Play money, on a local chain whose token is the demo's.
import { type Address, encodeFunctionData, parseEther } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { setBalance } from "viem/actions";
import { testUsdcAbi } from "../protocol/generated/test-usdc.ts";
import type { Chain } from "../rpc/connection.ts";
import { transact } from "../rpc/transact.ts";

export const GAS_MONEY = parseEther("10");

/** Raises a wallet's ETH to `GAS_MONEY`. One that has more keeps it. */
export async function giveEth({ client }: Chain, address: Address): Promise<void> {
  if ((await client.getBalance({ address })) >= GAS_MONEY) return;
  await setBalance(
    client.extend(() => ({ mode: "anvil" as const })),
    { address, value: GAS_MONEY },
  );
}

/** Anyone may mint the demo's token. A new key does it, so that no nonce of a key in use is taken. */
export async function giveUsdc(chain: Chain, token: Address, wallet: Address, amount: bigint): Promise<void> {
  const minter = privateKeyToAccount(generatePrivateKey());
  await giveEth(chain, minter.address);
  const data = encodeFunctionData({ abi: testUsdcAbi, functionName: "mint", args: [wallet, amount] });
  await transact(chain, minter, { to: token, data });
}
