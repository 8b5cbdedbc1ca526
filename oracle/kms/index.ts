// island-escrow/kms: a key in AWS KMS as a viem account.
export { kmsAccount, type KmsOptions } from "./account.ts";
export { KmsError, type KmsFault } from "./errors.ts";
