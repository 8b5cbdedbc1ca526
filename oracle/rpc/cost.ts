import type { Hex, RpcTransactionReceipt } from "viem";

/** What a node of the OP Stack, such as Base, adds to a receipt. */
type OpStackFields = Partial<
  Record<"l1Fee" | "operatorFeeScalar" | "operatorFeeConstant" | "daFootprintGasScalar", Hex | null>
>;

type Receipt = RpcTransactionReceipt & OpStackFields;

/** In wei. On Base, the fee for posting the data to L1 and the OP Stack's operator fee come on top of the gas. */
export function costOf(receipt: Receipt): bigint {
  const execution = BigInt(receipt.gasUsed) * BigInt(receipt.effectiveGasPrice);
  return execution + BigInt(receipt.l1Fee ?? 0) + operatorFeeOf(receipt);
}

/** It goes to whoever runs the chain, and has nothing to do with the escrow's operator. */
function operatorFeeOf({ gasUsed, operatorFeeScalar, operatorFeeConstant, daFootprintGasScalar }: Receipt): bigint {
  const scaled = BigInt(gasUsed) * BigInt(operatorFeeScalar ?? 0);
  // The Jovian upgrade changed the scalar's unit from that of Isthmus. Only receipts since then have this field.
  const isJovian = typeof daFootprintGasScalar === "string";
  return (isJovian ? scaled * 100n : scaled / 1_000_000n) + BigInt(operatorFeeConstant ?? 0);
}
