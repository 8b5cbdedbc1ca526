// island-escrow/settings: settings and keys, read as the command line reads them.
export { DEFAULTS as ORACLE_DEFAULTS } from "../app/defaults.ts";
export { readEnvFile, UsageError } from "./files.ts";
export { keepHeapSmall } from "./heap.ts";
export { hasKey, loadAccount } from "./keys/load.ts";
export { parsePrivateKey } from "./keys/local.ts";
export { refuseApproverKey } from "./keys/refuse-approver.ts";
export { checkedOptionsOf as oracleOptionsOf, webhookOf } from "./serve-options.ts";
export { loadSettings, parseAddress, parseAs, parseBaseUrl, parseUrls, type Settings } from "./settings.ts";
