import type { Hex, RpcTransactionReceipt } from "viem";

/** In wei. On Base, the fee for posting the data to L1 comes on top of the gas. */
export function costOf({ gasUsed, effectiveGasPrice, l1Fee }: RpcTransactionReceipt & { l1Fee?: Hex }): bigint {
  return BigInt(gasUsed) * BigInt(effectiveGasPrice) + BigInt(l1Fee ?? 0);
}
