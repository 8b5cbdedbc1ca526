// The key that signs a domain's mail, and the DNS record that publishes it.
import { createPublicKey, generateKeyPairSync } from "node:crypto";

/** In PEM. */
export function newDkimKey(): string {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return privateKey.export({ type: "pkcs8", format: "pem" }) as string;
}

/** A TXT record is a list of strings, each of at most 255 characters. */
export function dkimRecordOf(privateKey: string): string[] {
  const publicKey = createPublicKey(privateKey).export({ type: "spki", format: "der" });
  return `v=DKIM1; k=rsa; p=${publicKey.toString("base64")}`.match(/.{1,255}/g) as string[];
}
