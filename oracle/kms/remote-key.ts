// The two calls that are made to AWS KMS. The SDK finds the region, the credentials and the endpoint, and retries.
import type * as Sdk from "@aws-sdk/client-kms";
import { type Action, fromSdk, KmsError } from "./errors.ts";
import { regionOf } from "./key-id.ts";

/** Not written in the `import`, so that a bundler neither packs the SDK nor fails for the lack of it. */
const SDK = "@aws-sdk/client-kms";

export interface RemoteKey {
  /** `publicKey` is a SubjectPublicKeyInfo in DER. */
  describe(): Promise<{ spec?: string; usage?: string; publicKey?: Uint8Array }>;
  /** An ECDSA signature in DER. */
  sign(digest: Uint8Array): Promise<Uint8Array | undefined>;
}

async function loadSdk(): Promise<typeof Sdk> {
  try {
    return (await import(SDK)) as typeof Sdk;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new KmsError("not_installed", `A KMS key needs the AWS SDK. Beside island-escrow, run: npm install ${SDK}`);
  }
}

export async function openRemoteKey(keyId: string, timeoutMs: number, config: object = {}): Promise<RemoteKey> {
  const { KMSClient, GetPublicKeyCommand, SignCommand } = await loadSdk();
  const region = regionOf(keyId);
  const client = new KMSClient({ ...config, ...(region && { region }) });

  /** The signal ends a request, but not the search for credentials that comes before it. So there is a race too. */
  async function call<Reply>(action: Action, send: (abortSignal: AbortSignal) => Promise<Reply>): Promise<Reply> {
    const giveUp = new AbortController();
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => {
      late.reject(new KmsError("timeout", `AWS KMS did not answer ${action} within ${timeoutMs / 1000} s.`));
      giveUp.abort();
    }, timeoutMs);
    try {
      return await Promise.race([late.promise, send(giveUp.signal)]);
    } catch (error) {
      throw error instanceof KmsError ? error : fromSdk(error, action);
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    async describe() {
      const command = new GetPublicKeyCommand({ KeyId: keyId });
      const reply = await call("GetPublicKey", (abortSignal) => client.send(command, { abortSignal }));
      return { spec: reply.KeySpec, usage: reply.KeyUsage, publicKey: reply.PublicKey };
    },
    async sign(digest) {
      // As a DIGEST, the 32 bytes are signed as they are. It makes no difference that Keccak made them, and not SHA-256.
      const command = new SignCommand({
        KeyId: keyId,
        Message: digest,
        MessageType: "DIGEST",
        SigningAlgorithm: "ECDSA_SHA_256",
      });
      return (await call("Sign", (abortSignal) => client.send(command, { abortSignal }))).Signature;
    },
  };
}
