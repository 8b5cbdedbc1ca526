/** A key's id is a UUID, or begins with `mrk-` where the key is in several regions. */
const ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|mrk-[0-9a-f]{32}";
const ALIAS = "alias/[\\w/-]{1,250}";
const BARE = new RegExp(`^(?:${ID}|${ALIAS})$`);
const ARN = new RegExp(`^arn:aws[a-z-]*:kms:([a-z0-9-]+):\\d{12}:(?:key/(?:${ID})|${ALIAS})$`);

/** Whatever passes here is sent to AWS, which logs it. So a private key in the wrong place must not pass. */
export function parseKeyId(text: string): string {
  if (BARE.test(text) || ARN.test(text)) return text;
  throw new RangeError("It must be a KMS key's id, its alias written as alias/name, or the ARN of either.");
}

/** Only an ARN names a region. */
export const regionOf = (keyId: string): string | undefined => ARN.exec(keyId)?.[1];
