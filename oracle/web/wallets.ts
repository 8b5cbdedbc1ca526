// Browser wallets, found by EIP-6963. A wallet is also the page's own connection to the chain.
import {
  type Address,
  BaseError,
  type Client,
  createClient,
  custom,
  type EIP1193Provider,
  getAddress,
  type Hex,
} from "viem";
import type { WalletTypedData } from "../protocol/typed-data.ts";
import { explain } from "../rpc/errors.ts";

export interface Wallet {
  name: string;
  icon: string;
  provider: EIP1193Provider;
}

export interface Connection {
  account: Address;
  chainId: number;
  client: Client;
}

interface Announcement {
  info: { uuid: string; name: string; icon: string };
  provider: EIP1193Provider;
}

/** Calls back with all the wallets so far, each time that another is found. */
export function watchWallets(onChange: (wallets: Wallet[]) => void): void {
  const announced = new Map<string, Wallet>();
  window.addEventListener("eip6963:announceProvider", (event) => {
    const { info, provider } = (event as CustomEvent<Announcement>).detail;
    if (announced.has(info.uuid)) return;
    announced.set(info.uuid, { name: info.name, icon: info.icon, provider });
    onChange([...announced.values()]);
  });
  window.dispatchEvent(new Event("eip6963:requestProvider"));

  // The browser inside a wallet app may have only the older way in.
  const { ethereum } = window as { ethereum?: EIP1193Provider };
  if (announced.size === 0 && ethereum) onChange([{ name: "this wallet", icon: "", provider: ethereum }]);
}

export async function connectTo(
  { provider }: Wallet,
  method: "eth_requestAccounts" | "eth_accounts",
): Promise<Connection> {
  const [account] = await provider.request({ method });
  if (!account) throw new Error("The wallet shares no account with this page. Unlock it, and connect again.");
  return {
    account: getAddress(account),
    chainId: Number(await provider.request({ method: "eth_chainId" })),
    client: createClient({ transport: custom(provider), ccipRead: false }),
  };
}

export function signWith({ provider }: Wallet, account: Address, typedData: WalletTypedData): Promise<Hex> {
  return provider.request({ method: "eth_signTypedData_v4", params: [account, JSON.stringify(typedData)] });
}

const USER_REJECTED = 4001;

export const isDeclined = (error: unknown): boolean => (Object(error) as { code?: unknown }).code === USER_REJECTED;

/** Wallets throw plain objects as well as errors. Their messages can quote an RPC URL, which may hold a key. */
export function explainFailure(error: unknown): string {
  const { code, message } = Object(error) as { code?: unknown; message?: string };
  if (isDeclined(error)) return "You declined in your wallet. Nothing was signed or sent.";
  if (typeof code === "number" && !(error instanceof BaseError))
    return `The wallet says: ${message?.replace(/\w+:\/\/\S+/g, "[URL]")}`;
  return explain(error);
}
