import type { Hex } from "viem";

/** A released version of the contract, as contracts/releases records it. */
export interface ContractRelease {
  version: number;
  /** The constructor, without its arguments. */
  creationCode: Hex;
  /** The deployed code, with zeros in place of the immutables. */
  runtimeCode: Hex;
  /** For each immutable, the byte offsets of its 32-byte copies in the runtime code. */
  immutables: Record<string, number[]>;
}
