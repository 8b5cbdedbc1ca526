// What every page starts from: its pins, its oracle and its network.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { createOracleClient, type OracleClient, type OracleClientOptions } from "../client/oracle.ts";
import { type Network, networkOf } from "../rpc/networks.ts";
import type { PageConfig } from "./config.ts";

export interface Site extends PageConfig {
  network: Network;
  /** For reading. It fails at once, since a page says so and tries again by itself. */
  oracle: OracleClient;
  /** For sending what a person has signed, which is worth a few more tries. */
  patiently: OracleClientOptions;
}

export function readSite(): Site {
  const config = JSON.parse(document.getElementById("config")?.textContent ?? "") as PageConfig;
  const url = config.oracleUrl ?? new URL(config.root, location.href).href;
  return {
    ...config,
    network: networkOf(config.chainId) as Network,
    oracle: createOracleClient({ url, patienceMs: 0 }),
    patiently: { url, patienceMs: 5_000 },
  };
}

export const SiteContext = createContext<Site | undefined>(undefined);

export const useSite = (): Site => useContext(SiteContext) as Site;
