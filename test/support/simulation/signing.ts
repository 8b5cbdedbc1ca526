// Signatures at a fraction of their usual cost, so that a long run spends its time in the oracle.
import { AbiCoder, concat, id, keccak256, N, SigningKey, toBeHex, TypedDataEncoder } from "ethers";
import { pathOf, toJson, typesOf } from "../messages.ts";
import { AUTHORIZATION_TYPES } from "../relay.ts";

function inverseOf(value) {
  let result = 1n;
  for (let base = value, exponent = N - 2n; exponent > 0n; exponent /= 2n, base = (base * base) % N)
    if (exponent % 2n) result = (result * base) % N;
  return result;
}

// All signatures share one ECDSA nonce, which spares the work on the curve. That gives a key away: these are public.
const NONCE = id("island-escrow simulation nonce");
const NONCE_INVERSE = inverseOf(BigInt(NONCE));
const POINT = SigningKey.computePublicKey(NONCE, true);
const R = BigInt(`0x${POINT.slice(4)}`);
const IS_ODD = POINT.startsWith("0x03");

function signDigest({ privateKey }, digest) {
  const s = (NONCE_INVERSE * (BigInt(digest) + R * BigInt(privateKey))) % N;
  const isHigh = s > N / 2n;
  return concat([toBeHex(R, 32), toBeHex(isHigh ? N - s : s, 32), IS_ODD === isHigh ? "0x1b" : "0x1c"]);
}

/** Makes the requests of one deployment. Each is `{path, body}`, and a message's also has its `digest`. */
export function createSigner(chain) {
  const escrowDomain = TypedDataEncoder.hashDomain(chain.domain);
  const tokenDomain = TypedDataEncoder.hashDomain({
    ...chain.domain,
    name: "USD Coin",
    version: "2",
    verifyingContract: chain.token,
  });
  const encoders = { ReceiveWithAuthorization: TypedDataEncoder.from(AUTHORIZATION_TYPES) };

  function digestOf(domain, type, message) {
    encoders[type] ??= TypedDataEncoder.from(typesOf(type));
    return keccak256(concat(["0x1901", domain, encoders[type].hash(message)]));
  }

  return {
    message(wallet, type, message) {
      const digest = digestOf(escrowDomain, type, message);
      const body = toJson({ message, signature: signDigest(wallet, digest) });
      return { path: pathOf(type, message.gameId), body, digest };
    },

    relay(wallet, gameId, value) {
      const validBefore = Math.floor(Date.now() / 1000) + 3600;
      const nonce = keccak256(AbiCoder.defaultAbiCoder().encode(["address", "uint256"], [chain.address, gameId]));
      const terms = { from: wallet.address, to: chain.address, value, validAfter: 0, validBefore, nonce };
      const signature = signDigest(wallet, digestOf(tokenDomain, "ReceiveWithAuthorization", terms));
      const body = toJson({ wallet: wallet.address, validBefore: String(validBefore), signature });
      return { path: `/v1/games/${gameId}/deposits`, body };
    },
  };
}
