import type { Hex } from "viem";

/** `sha256sum` puts the file's name after the digits, and a backslash before them if that name has one. */
const TYPED_HASH = /^\\?(?:0x)?([0-9a-f]{64})(?:\s+(?![0-9a-f]{64}\b).*)?$/i;

/** A 32-byte hash as people paste it: in either case, with or without 0x, or as a whole line of `sha256sum`. */
export function hashIn(text: string): Hex | undefined {
  const digits = TYPED_HASH.exec(text.trim())?.[1];
  return digits === undefined ? undefined : `0x${digits.toLowerCase()}`;
}

export function parseHash(text: string): Hex {
  const hash = hashIn(text);
  if (hash) return hash;
  throw new RangeError("It must be a hash: 64 hex digits, with or without 0x.");
}
