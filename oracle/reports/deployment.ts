// The cost of a deployment that was paid from a key of its own. It is not the operator's gas, so no gas row has it.
import { getAddress, type Hex } from "viem";
import type { Chain } from "../rpc/connection.ts";
import { costOf } from "../rpc/cost.ts";
import { readOldReceipt } from "../rpc/mined.ts";
import type { CallCost } from "./gas.ts";

export async function readDeploymentCost(
  chain: Chain,
  { transactionHash, blockNumber }: { transactionHash: Hex; blockNumber: number },
): Promise<CallCost> {
  const receipt = await readOldReceipt(chain, transactionHash, blockNumber);
  return { call: "deploy", paidBy: getAddress(receipt.from), transactions: 1, wei: costOf(receipt) };
}
