// A wallet as it is now. It is also the page's own connection to the chain.
import { type Address, withTimeout } from "viem";
import { getAddresses } from "viem/actions";
import { type Chain, clientOf, transportOf } from "../../rpc/connection.ts";
import { ChainError } from "../../rpc/errors.ts";
import type { Network } from "../../rpc/networks.ts";
import type { RpcRequest } from "../../rpc/provider.ts";
import type { Wallet } from "./discovery.ts";
import { fromWallet } from "./errors.ts";
import { withFreshBlocks } from "./reading.ts";

export interface Connection {
  wallet: Wallet;
  account: Address;
  chainId: number;
  /** For reading only. It is the escrow's chain where `chainId` says so. */
  chain: Chain;
  /** Differs from one wallet, account or chain to another. */
  key: string;
}

const READ_TIMEOUT_MS = 15_000;

function chainThrough({ provider }: Wallet, network: Network): Chain {
  async function ask(call: RpcRequest): Promise<unknown> {
    try {
      return await provider.request(call as never);
    } catch (error) {
      throw fromWallet(error, call.method);
    }
  }
  const request = (call: RpcRequest): Promise<unknown> =>
    withTimeout(() => ask(call), {
      timeout: READ_TIMEOUT_MS,
      errorInstance: new ChainError("timeout", `Your wallet did not answer ${call.method} in time.`),
    });
  // A wallet has one node, so there is none to fail over to.
  return {
    network,
    client: clientOf(network, transportOf(withFreshBlocks(request, network))),
    failOver: () => undefined,
  };
}

/** It opens no prompt. Undefined where the wallet is locked, or shares no account with the page. */
export async function readConnection(wallet: Wallet, network: Network): Promise<Connection | undefined> {
  const chain = chainThrough(wallet, network);
  const [account] = await getAddresses(chain.client);
  if (!account) return undefined;
  const chainId = await chain.client.getChainId();
  return { wallet, account, chainId, chain, key: `${wallet.id} ${account} ${chainId}` };
}
