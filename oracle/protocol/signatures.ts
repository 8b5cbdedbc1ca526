import { SignatureErc6492 } from "ox/erc6492";
import { type Address, concat, type Hex, recoverAddress, size, slice, toHex } from "viem";

/** The order of secp256k1. */
const N = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

/**
 * The one form of a key's signature that the contract accepts: 65 bytes, a low `s`, and `v` 27 or 28. Libraries also
 * give `v` as 0 or 1, a high `s`, or EIP-2098's 64 bytes. Returns null for what is none of these.
 */
export function canonical(signature: Hex): Hex | null {
  if (size(signature) !== 64 && size(signature) !== 65) return null;
  let s = BigInt(slice(signature, 32, 64));
  let parity: bigint;
  if (size(signature) === 64) {
    parity = s >> 255n;
    s = BigInt.asUintN(255, s);
  } else {
    const v = BigInt(slice(signature, 64));
    parity = v >= 27n ? v - 27n : v;
  }
  if (parity > 1n || s >= N) return null;
  if (s > N / 2n) [s, parity] = [N - s, 1n - parity];
  return concat([slice(signature, 0, 32), toHex(s, { size: 32 }), toHex(27n + parity)]);
}

/** Whether it has that form. It may still be nobody's. */
export const isCanonical = (signature: Hex): boolean => canonical(signature) === signature;

/** Whether a signature comes in ERC-6492's wrapper, which adds the call that deploys or updates its wallet. */
export const isWrapped = (signature: Hex): boolean => unwrapSignature(signature) !== signature;

/**
 * The signature that a wallet's own code checks. A Base Account wraps its signatures even once it is deployed, and
 * neither USDC nor the escrow knows the wrapper.
 */
export function unwrapSignature(signature: Hex): Hex {
  if (!SignatureErc6492.validate(signature)) return signature;
  try {
    // A library can wrap what its wallet has wrapped already.
    return unwrapSignature(SignatureErc6492.unwrap(signature).signature);
  } catch {
    // It only ends like a wrapper, so it is checked as it is.
    return signature;
  }
}

/** The key that signed `digest`, with the signature in canonical form, or null where no key did. */
export async function recoverSigner(digest: Hex, given: Hex): Promise<{ signer: Address; signature: Hex } | null> {
  const signature = canonical(given);
  const signer = signature && (await recoverAddress({ hash: digest, signature }).catch(() => null));
  return signature && signer ? { signer, signature } : null;
}
