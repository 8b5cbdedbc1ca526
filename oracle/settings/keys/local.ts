// A key that is held in this process.
import { type Hex, keccak256, type LocalAccount, serializeTransaction, toBytes, toHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";

/** viem's account, but libsecp256k1 signs its transactions. That gives the same bytes sooner, and a burst has many. */
export function localAccount(privateKey: Hex): LocalAccount {
  const account = privateKeyToAccount(privateKey);
  return {
    ...account,
    async signTransaction(transaction, options) {
      // The sender signs no other kind.
      if (transaction.type !== "eip1559" || options) return account.signTransaction(transaction, options);
      // It takes 7 MB, which a command that signs nothing is spared.
      const { signRecoverable } = await import("tiny-secp256k1");
      const hash = keccak256(serializeTransaction(transaction), "bytes");
      const { signature, recoveryId } = signRecoverable(hash, toBytes(privateKey));
      const [r, s] = [toHex(signature.subarray(0, 32)), toHex(signature.subarray(32))];
      return serializeTransaction(transaction, { r, s, yParity: recoveryId });
    },
  };
}

/** Its error does not repeat the text. */
export function parsePrivateKey(text: string): LocalAccount {
  try {
    return localAccount(`0x${text.replace(/^0x/i, "")}`);
  } catch {
    throw new RangeError("It must be a private key: 64 hex digits, with or without 0x.");
  }
}
