// A look at each provider when the oracle starts, since a spare that cannot serve stays unnoticed until it is needed.
import type { Logger } from "pino";
import type { Address } from "viem";
import { pinningFault } from "../escrow/pinning.ts";
import { connect, labelOf } from "../rpc/connection.ts";
import type { Network } from "../rpc/networks.ts";

interface Context {
  network: Network;
  escrow: Address;
  log: Logger;
  signal: AbortSignal;
}

/** Never rejects. A provider that is down now says nothing of what it supports, and is left to `doctor`. */
export async function warnOfProviders(rpcUrls: string[], { network, escrow, log, signal }: Context): Promise<void> {
  await Promise.allSettled(
    rpcUrls.map(async (url, i) => {
      const chain = await connect({ rpcUrls: [url], network: network.name, signal });
      const fault = await pinningFault(chain, url, escrow, signal);
      if (fault) log.error(`${labelOf(rpcUrls, i)} ${fault}. Put another provider in its place.`);
    }),
  );
}
