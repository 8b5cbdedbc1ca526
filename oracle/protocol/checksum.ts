import { keccak256 } from "js-sha3";
import type { Address } from "viem";

/**
 * EIP-55, for the last 40 hex digits, in any case. A first sync needs one for each deposit, and takes 17% more CPU time
 * with viem's `checksumAddress`.
 */
export function checksummed(address: string): Address {
  const digits = address.slice(-40).toLowerCase();
  const hash = keccak256.array(digits);
  const codes: number[] = [];
  for (let i = 0; i < 40; i++) {
    const code = digits.charCodeAt(i);
    const isUpper = code >= 0x61 && (hash[i >> 1] as number) & (i % 2 === 0 ? 0x80 : 0x08);
    codes.push(isUpper ? code - 0x20 : code);
  }
  return `0x${String.fromCharCode(...codes)}`;
}
