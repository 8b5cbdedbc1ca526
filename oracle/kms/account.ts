import { createPublicKey } from "node:crypto";
import * as Signature from "ox/Signature";
import {
  type Address,
  concat,
  hashMessage,
  hashTypedData,
  type Hex,
  keccak256,
  type LocalAccount,
  parseSignature,
  serializeTransaction,
  toBytes,
  toHex,
} from "viem";
import { publicKeyToAddress, toAccount } from "viem/accounts";
import { recoverSigner } from "../protocol/signatures.ts";
import { KmsError, RIGHT_KIND, wordOf } from "./errors.ts";
import { parseKeyId } from "./key-id.ts";
import { openRemoteKey, type RemoteKey } from "./remote-key.ts";

/** Less than the oracle gives any signer, so that a hang is reported as that of KMS. */
const TIMEOUT_MS = 8_000;

export interface KmsOptions {
  /** The key's id, its alias as `alias/name`, or the ARN of either. An ARN's region comes before any other. */
  keyId: string;
  /** The most that one call to KMS may take, with the SDK's retries. */
  timeoutMs?: number;
  /** Passed to the SDK's `KMSClient`: `region`, `credentials`, `endpoint` and so on. By default the SDK finds them. */
  clientConfig?: object;
}

/** A viem account whose key stays in AWS KMS. It takes `kms:GetPublicKey` once, and `kms:Sign` for each signature. */
export async function kmsAccount({ keyId, timeoutMs = TIMEOUT_MS, clientConfig }: KmsOptions): Promise<LocalAccount> {
  const key = await openRemoteKey(parseKeyId(keyId), timeoutMs, clientConfig);
  const address = await addressOf(key);
  const sign = async (digest: Hex): Promise<Hex> => forEthereum(await key.sign(toBytes(digest)), digest, address);
  return toAccount({
    address,
    sign: ({ hash }) => sign(hash),
    signMessage: ({ message }) => sign(hashMessage(message)),
    signTypedData: (typedData) => sign(hashTypedData(typedData)),
    async signTransaction(transaction, { serializer = serializeTransaction } = {}) {
      const signature = await sign(keccak256(await serializer(transaction)));
      return serializer(transaction, parseSignature(signature));
    },
  });
}

async function addressOf(key: RemoteKey): Promise<Address> {
  const { spec, usage, publicKey = new Uint8Array() } = await key.describe();
  if (spec !== "ECC_SECG_P256K1" || usage !== "SIGN_VERIFY")
    throw new KmsError("wrong_kind", `The KMS key is ${wordOf(spec)}, for ${wordOf(usage)}. ${RIGHT_KIND}`);
  return fromAnswer("public key", () => {
    const point = createPublicKey({ key: Buffer.from(publicKey), format: "der", type: "spki" });
    const { x = "", y = "" } = point.export({ format: "jwk" });
    return publicKeyToAddress(concat(["0x04", toHex(Buffer.from(x, "base64url")), toHex(Buffer.from(y, "base64url"))]));
  });
}

/** KMS gives `r` and `s` alone, and half the time a high `s`. Ethereum wants a low one, and the bit that recovers the key. */
async function forEthereum(der: Uint8Array | undefined, digest: Hex, address: Address): Promise<Hex> {
  const { r, s } = fromAnswer("signature", () => Signature.fromDerBytes(der ?? new Uint8Array()));
  for (const yParity of [0, 1]) {
    const recovered = await recoverSigner(digest, Signature.toHex({ r, s, yParity }));
    if (recovered?.signer === address) return recovered.signature;
  }
  throw new KmsError(
    "other_key",
    `AWS KMS signed with a key other than that of ${address}. If its alias now points at another key, point it back, or restart to use that key.`,
  );
}

function fromAnswer<Value>(what: string, read: () => Value): Value {
  try {
    return read();
  } catch {
    throw new KmsError("unavailable", `AWS KMS answered with no valid ${what}.`);
  }
}
