// island-escrow/settings: settings and keys, read as the command line reads them.
export { readEnvFile, UsageError } from "./files.ts";
export { hasKey, loadAccount } from "./keys/load.ts";
export { parsePrivateKey } from "./keys/local.ts";
export { checkedOptionsOf as oracleOptionsOf, webhookOf } from "./serve-options.ts";
export { loadSettings, parseAddress, parseAs, parseBaseUrl, type Settings } from "./settings.ts";
