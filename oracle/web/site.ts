// What every page starts from: its pins, its oracle and its network.
import { createOracleClient, type OracleClient, type OracleClientOptions } from "../client/oracle.ts";
import { type Network, networkOf } from "../rpc/networks.ts";
import type { PageConfig } from "./config.ts";

export interface Site extends PageConfig {
  network: Network;
  oracle: OracleClient;
  oracleOptions: OracleClientOptions;
}

export function readSite(): Site {
  const config = JSON.parse(document.getElementById("config")?.textContent ?? "") as PageConfig;
  const url = config.oracleUrl ?? new URL(config.root, location.href).href;
  const oracleOptions = { url, patienceMs: 5_000 };
  return {
    ...config,
    network: networkOf(config.chainId) as Network,
    oracle: createOracleClient(oracleOptions),
    oracleOptions,
  };
}

const NETWORK_TITLES: Record<Network["name"], string> = {
  base: "Base",
  "base-sepolia": "Base Sepolia",
  local: "Local chain",
};

export const titleOf = ({ name }: Network): string => NETWORK_TITLES[name];
