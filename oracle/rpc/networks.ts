import type { Address } from "viem";

export const NETWORK_NAMES = ["base", "base-sepolia", "local"] as const;

export interface Network {
  name: (typeof NETWORK_NAMES)[number];
  chainId: number;
  /** Circle's USDC. On `local`, any token with 6 decimals counts. */
  usdc: Address | null;
  explorer: string | null;
  /** The least time between two reads of the head: there is nothing new to see sooner. */
  blockMs: number;
  /** How often an idle oracle looks at the chain. A look takes three calls, and providers meter calls. */
  pollMs: number;
}

/** An older bridged token on Base, which people mistake for USDC. */
export const USDBC: Address = "0xd9aAEc86B65D86f6A7B5B1b0c42FFA531710b6CA";

const BASE_PACE = { blockMs: 200, pollMs: 15_000 };

export const NETWORKS: Record<Network["name"], Network> = {
  base: {
    name: "base",
    chainId: 8453,
    usdc: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    explorer: "https://base.blockscout.com",
    ...BASE_PACE,
  },
  "base-sepolia": {
    name: "base-sepolia",
    chainId: 84532,
    usdc: "0x036CbD53842c5426634e7929541eC2318f3dCF7e",
    explorer: "https://base-sepolia.blockscout.com",
    ...BASE_PACE,
  },
  local: { name: "local", chainId: 31337, usdc: null, explorer: null, blockMs: 20, pollMs: 200 },
};

const NETWORK_TITLES: Record<Network["name"], string> = {
  base: "Base",
  "base-sepolia": "Base Sepolia",
  local: "Local chain",
};

export const titleOfNetwork = ({ name }: Network): string => NETWORK_TITLES[name];

export function networkOf(chainId: number): Network | undefined {
  return Object.values(NETWORKS).find((network) => network.chainId === chainId);
}
