// island-escrow/settings: .env and a private key, read as the command line reads them.
export { readEnvFile, UsageError } from "./files.ts";
export { parsePrivateKey } from "./keys/local.ts";
