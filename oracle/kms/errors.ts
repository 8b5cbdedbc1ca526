// Every failure of a KMS call is sorted here. AWS's own message is never repeated: it names the account and the caller,
// and a complaint about a request's signature quotes the session token.

export type KmsFault =
  | "not_installed"
  | "no_region"
  | "no_credentials"
  | "bad_credentials"
  | "denied"
  | "not_found"
  | "disabled"
  | "pending_deletion"
  | "wrong_kind"
  | "throttled"
  | "timeout"
  /** The signature is not that of the key whose address was read. */
  | "other_key"
  /** Anything else: no connection, a fault at AWS, an answer that makes no sense. */
  | "unavailable";

/** Safe to log and to show. */
export class KmsError extends Error {
  override readonly name = "KmsError";
  readonly fault: KmsFault;

  constructor(fault: KmsFault, message: string) {
    super(message);
    this.fault = fault;
  }
}

export type Action = "GetPublicKey" | "Sign";

export const RIGHT_KIND = "Create one with the key spec ECC_SECG_P256K1 and the key usage SIGN_VERIFY.";

/** A name or a code from outside, if it is a plain word that can hold no secret. */
export const wordOf = (value: unknown): string =>
  typeof value === "string" && /^[A-Za-z][A-Za-z_\d]{0,38}$/.test(value) ? value : "unknown";

export function fromSdk(error: unknown, action: Action): KmsError {
  const { name, message, code } = error as NodeJS.ErrnoException;
  if (/^Region (is missing|not accepted)/.test(message))
    return new KmsError(
      "no_region",
      "No valid AWS region is set. Set AWS_REGION to one such as us-east-1, or name the KMS key by its ARN.",
    );

  switch (name) {
    case "CredentialsProviderError":
    case "TokenProviderError":
      return new KmsError(
        "no_credentials",
        "No usable AWS credentials were found. Give this machine a role, log in to AWS_PROFILE, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
      );
    case "UnrecognizedClientException":
    case "InvalidSignatureException":
    case "IncompleteSignatureException":
    case "ExpiredTokenException":
      return new KmsError(
        "bad_credentials",
        `AWS does not accept these credentials (${name}). They are wrong or expired, or this machine's clock is off.`,
      );
    case "AccessDeniedException":
      return new KmsError(
        "denied",
        `AWS denies kms:${action} on the KMS key. Allow it for these credentials, in IAM and in the key's policy.`,
      );
    case "NotFoundException":
      return new KmsError("not_found", "AWS KMS has no such key. Check its id or alias, the region and the account.");
    case "DisabledException":
      return new KmsError("disabled", "The KMS key is disabled. Enable it.");
    case "KMSInvalidStateException":
      return /pending.*deletion/i.test(message)
        ? new KmsError("pending_deletion", "The KMS key is pending deletion. Cancel the deletion, and enable the key.")
        : new KmsError("unavailable", "The KMS key is not in a state to be used. Look up its key state in AWS.");
    // A symmetric key, which is the kind that AWS makes by default, has no public key to get.
    case "UnsupportedOperationException":
    case "InvalidKeyUsageException":
      return new KmsError("wrong_kind", `The KMS key is of a kind that cannot sign for Ethereum. ${RIGHT_KIND}`);
    case "ThrottlingException":
      return new KmsError("throttled", "AWS KMS is throttling requests. Try again, or raise the account's quota.");
    default:
      return new KmsError("unavailable", `AWS KMS gave no usable answer to ${action} (${wordOf(code ?? name)}).`);
  }
}
