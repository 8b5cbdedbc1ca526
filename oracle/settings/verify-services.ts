// From the settings to the services that `verify` publishes to.
import { BASESCAN } from "../deployment/verify/etherscan.ts";
import { publicServices, type Service, type Services } from "../deployment/verify/verify.ts";
import type { Network } from "../rpc/networks.ts";
import { UsageError } from "./files.ts";
import type { Settings } from "./settings.ts";

/** `skipped` says why Basescan is not among them. */
export function servicesOf(
  settings: Settings,
  network: Network,
  only?: Service,
): { services: Services; skipped?: string } {
  const wants = (name: Service): boolean => !only || only === name;
  const urlOf = (name: Service): string | undefined =>
    wants(name) ? (settings.optional(`${name}Url`) ?? publicServices(network)[name]) : undefined;

  const services: Services = { sourcify: urlOf("sourcify"), blockscout: urlOf("blockscout") };
  let skipped: string | undefined;
  if (wants("etherscan")) {
    const key = only ? settings.required("etherscanKey") : settings.optional("etherscanKey");
    const url = key && urlOf("etherscan");
    if (!key) skipped = `${BASESCAN} was skipped: it takes an API key in ISLAND_ETHERSCAN_KEY.`;
    else if (!url) skipped = `${BASESCAN} was skipped: it does not know a local chain.`;
    else services.etherscan = { url, key };
  }
  if (Object.values(services).some(Boolean)) return { services, skipped };
  const urls = only === "etherscan" ? "ISLAND_ETHERSCAN_URL" : "ISLAND_SOURCIFY_URL or ISLAND_BLOCKSCOUT_URL";
  throw new UsageError(`No public service knows a local chain. Give ${urls}.`);
}
