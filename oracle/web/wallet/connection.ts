// A wallet as it is now.
import { type Address, getAddress, withTimeout } from "viem";
import { ChainError } from "../../rpc/errors.ts";
import type { Network } from "../../rpc/networks.ts";
import type { RpcRequest } from "../../rpc/provider.ts";
import type { Wallet } from "./discovery.ts";
import { fromWallet } from "./errors.ts";

export interface Connection {
  wallet: Wallet;
  account: Address;
  /** The chain that the wallet is on. */
  chainId: number;
  /** The escrow's. */
  network: Network;
  /** Differs from one wallet, account or chain to another. */
  key: string;
}

const READ_TIMEOUT_MS = 15_000;

/** For the requests that open no prompt, and so must be answered soon. */
export function readerOf({ provider }: Wallet): (call: RpcRequest) => Promise<unknown> {
  async function ask(call: RpcRequest): Promise<unknown> {
    try {
      return await provider.request(call as never);
    } catch (error) {
      throw fromWallet(error, call.method);
    }
  }
  return (call) =>
    withTimeout(() => ask(call), {
      timeout: READ_TIMEOUT_MS,
      errorInstance: new ChainError("timeout", `Your wallet did not answer ${call.method} in time.`),
    });
}

/** It opens no prompt. Undefined where the wallet is locked, or shares no account with the page. */
export async function readConnection(wallet: Wallet, network: Network): Promise<Connection | undefined> {
  const read = readerOf(wallet);
  const [shared] = (await read({ method: "eth_accounts" })) as string[];
  if (!shared) return undefined;
  const account = getAddress(shared);
  const chainId = Number(await read({ method: "eth_chainId" }));
  return { wallet, account, chainId, network, key: `${wallet.id} ${account} ${chainId}` };
}
