import { type Address, BaseError, ContractFunctionRevertedError, erc20Abi } from "viem";
import { chainErrorOf } from "./errors.ts";
import type { Chain } from "./rpc.ts";

/** Tries a transfer that the sender can afford, without sending it, so that a pause or a freeze is named beforehand. */
export async function requireTransferable(
  { client }: Chain,
  token: Address,
  { from, to, amount }: { from: Address; to: Address; amount: bigint },
): Promise<void> {
  try {
    await client.simulateContract({
      account: from,
      address: token,
      abi: erc20Abi,
      functionName: "transfer",
      args: [to, amount],
    });
  } catch (error) {
    if (!isRevert(error)) throw error;
    throw new Error(`USDC refuses a transfer from ${from} to ${to}: it is paused, or one of the two is frozen.`, {
      cause: error,
    });
  }
}

/** An RPC URL's failures are sorted by our own transport, and a browser wallet's by viem. */
function isRevert(error: unknown): boolean {
  const fault = chainErrorOf(error)?.fault;
  if (fault) return fault === "reverted";
  return error instanceof BaseError && error.walk((cause) => cause instanceof ContractFunctionRevertedError) !== null;
}
