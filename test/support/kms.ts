// A server that speaks AWS KMS's JSON protocol on loopback, for the real SDK to call.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { devNull } from "node:os";
import { json } from "node:stream/consumers";
import { getBytes, N, SigningKey, toBeArray } from "ethers";
import * as Secp256k1 from "ox/Secp256k1";

export const KMS_REGION = "eu-west-1";
export const KMS_CREDENTIALS = {
  accessKeyId: "ASIADUMMYACCESSKEYID",
  secretAccessKey: "dummySecretAccessKey",
  sessionToken: "dummySessionToken",
};
const ACCOUNT = "111122223333";
/** What comes before the point in the SubjectPublicKeyInfo of a secp256k1 key. */
const SPKI_PREFIX = Buffer.from("3056301006072a8648ce3d020106052b8104000a034200", "hex");

export const kmsError = (type, message, status = 400) => ({ status, body: { __type: type, message } });

/** Faults, each `(call, next) => reply`. A call is `{action, region, body}`, and a reply `{status, body}`. */
export const onSign = (fault) => (call, next) => (call.action === "Sign" ? fault(call, next) : next(call));
export const throttled = () => kmsError("ThrottlingException", "You have exceeded the rate at which you may call KMS.");
export const broken = () => kmsError("KMSInternalException", "An internal error occurred.", 500);
export const hung = () => new Promise(() => {});
export const slow = (ms) => (call, next) => new Promise((resolve) => setTimeout(resolve, ms)).then(() => next(call));
export const denied = ({ action }) =>
  kmsError(
    "AccessDeniedException",
    `User: arn:aws:iam::${ACCOUNT}:user/oracle is not authorized to perform: kms:${action} because no identity-based policy allows the kms:${action} action`,
  );

const tagged = (tag, bytes) => Buffer.from([tag, bytes.length, ...bytes]);

/** DER drops an integer's leading zeros, and adds one where the top bit would read as a sign. */
function derInteger(value) {
  const bytes = toBeArray(value);
  return tagged(0x02, bytes[0] & 0x80 ? [0, ...bytes] : bytes);
}

/** A random nonce, as KMS uses. With `short`, it tries until an integer is under 32 bytes, as 1 in 100 is by chance. */
function signDer(privateKey, payload, { high, short }) {
  for (;;) {
    const { r, s } = Secp256k1.sign({ payload, privateKey, extraEntropy: randomBytes(32) });
    const integers = [derInteger(r), derInteger(high ? N - s : s)];
    if (!short || integers.some((integer) => integer[1] < 32)) return tagged(0x30, Buffer.concat(integers));
  }
}

/**
 * `kms.add(wallet)` makes a key, and `kms.env` is all that the SDK needs to reach this server and nothing else. Every
 * second signature has a high `s`, and every third a short integer. Each call goes through `kms.faults` in order.
 */
export async function startKms() {
  const keys = [];
  let signatures = 0;

  function answer({ action, region, body }) {
    const name = body.KeyId.replace(`arn:aws:kms:${region}:${ACCOUNT}:`, "").replace(/^key\//, "");
    const key = keys.findLast((key) => key.region === region && [key.id, key.alias].includes(name));
    if (!key) return kmsError("NotFoundException", `Key 'arn:aws:kms:${region}:${ACCOUNT}:${name}' does not exist`);
    if (key.state === "Disabled") return kmsError("DisabledException", `${key.arn} is disabled.`);
    if (key.state === "PendingDeletion") return kmsError("KMSInvalidStateException", `${key.arn} is pending deletion.`);
    if (key.state === "PendingImport") return kmsError("KMSInvalidStateException", `${key.arn} is pending import.`);

    if (action === "GetPublicKey") {
      if (key.spec === "SYMMETRIC_DEFAULT") return kmsError("UnsupportedOperationException");
      const point = getBytes(SigningKey.computePublicKey(key.privateKey));
      const PublicKey = Buffer.concat([SPKI_PREFIX, point]).toString("base64");
      return { body: { KeyId: key.arn, KeySpec: key.spec, KeyUsage: key.usage, PublicKey } };
    }
    if (action !== "Sign") return kmsError("UnknownOperationException");
    if (key.usage !== "SIGN_VERIFY" || body.SigningAlgorithm !== "ECDSA_SHA_256")
      return kmsError("InvalidKeyUsageException", `${key.arn} cannot sign with ${body.SigningAlgorithm}.`);
    const digest = Buffer.from(body.Message, "base64");
    if (body.MessageType !== "DIGEST" || digest.length !== 32)
      return kmsError("ValidationException", "Digest is invalid length for algorithm ECDSA_SHA_256.");
    signatures++;
    const der = signDer(key.privateKey, digest, { high: signatures % 2 === 1, short: signatures % 3 === 0 });
    return { body: { KeyId: key.arn, SigningAlgorithm: body.SigningAlgorithm, Signature: der.toString("base64") } };
  }

  /** It reads the credentials in the SigV4 header, but does not work the signature out again. */
  async function handle(request) {
    const body = await json(request);
    const { authorization = "", "x-amz-target": target, "x-amz-security-token": token } = request.headers;
    const [, accessKeyId, region] =
      /^AWS4-HMAC-SHA256 Credential=(\w+)\/\d{8}\/([\w-]+)\/kms\/aws4_request, .*Signature=[0-9a-f]{64}$/.exec(
        authorization,
      ) ?? [];
    if (!accessKeyId) return kmsError("MissingAuthenticationTokenException", "Missing Authentication Token");
    if (accessKeyId !== KMS_CREDENTIALS.accessKeyId || (token && token !== KMS_CREDENTIALS.sessionToken))
      return kmsError("UnrecognizedClientException", "The security token included in the request is invalid.");
    const call = { action: target.replace("TrentService.", ""), region, body };
    kms.calls.push(call);
    return kms.faults.reduceRight((next, fault) => (call) => fault(call, next), answer)(call);
  }

  const server = createServer(async (request, response) => {
    try {
      const { status = 200, body } = await handle(request);
      response.writeHead(status, { "content-type": "application/x-amz-json-1.1" });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const kms = {
    url,
    faults: [],
    calls: [],
    callsTo: (name) => kms.calls.filter(({ action }) => action === name),
    env: {
      AWS_ENDPOINT_URL_KMS: url,
      AWS_REGION: KMS_REGION,
      AWS_ACCESS_KEY_ID: KMS_CREDENTIALS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: KMS_CREDENTIALS.secretAccessKey,
      AWS_SESSION_TOKEN: KMS_CREDENTIALS.sessionToken,
      // Nothing of the developer's own AWS setup is used, and no metadata service is looked for.
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_PROFILE: "",
      AWS_CONFIG_FILE: devNull,
      AWS_SHARED_CREDENTIALS_FILE: devNull,
    },
    /** Returns the key, with its `id` and `arn`. Its `state` can be changed. An alias goes to the last key that takes it. */
    add({ privateKey }, { region = KMS_REGION, ...more } = {}) {
      const id = randomUUID();
      const arn = `arn:aws:kms:${region}:${ACCOUNT}:key/${id}`;
      keys.push({
        id,
        arn,
        region,
        privateKey,
        spec: "ECC_SECG_P256K1",
        usage: "SIGN_VERIFY",
        state: "Enabled",
        ...more,
      });
      return keys.at(-1);
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return kms;
}
