// Who signed a message, by libsecp256k1. It takes a sixth of the time that viem does, and a burst or an audit has many.
import { type Address, type Hex, toBytes, toHex } from "viem";
import { publicKeyToAddress } from "viem/accounts";
import { canonical } from "./signatures.ts";

/** Gives what `recoverSigner` does, which also runs in a browser. */
export async function recoverQuickly(digest: Hex, given: Hex): Promise<{ signer: Address; signature: Hex } | null> {
  const signature = canonical(given);
  if (!signature) return null;
  // Only some of the commands that load this file need the library.
  const { recover } = await import("tiny-secp256k1");
  const bytes = toBytes(signature);
  try {
    const key = recover(toBytes(digest), bytes.subarray(0, 64), bytes[64] === 27 ? 0 : 1, false);
    return key && { signer: publicKeyToAddress(toHex(key)), signature };
  } catch {
    // Its `r` or `s` is out of range, or `r` is no point of the curve.
    return null;
  }
}
