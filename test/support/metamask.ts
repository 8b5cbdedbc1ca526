// MetaMask's own published middleware, in the order of its built-in networks, of which Base is one.
import { PollingBlockTracker } from "@metamask/eth-block-tracker";
import * as middleware from "@metamask/eth-json-rpc-middleware";
import { InternalProvider, providerFromMiddlewareV2 } from "@metamask/eth-json-rpc-provider";
import { JsonRpcEngineV2 } from "@metamask/json-rpc-engine/v2";
import { requestJson } from "./http.ts";
import { afterTest } from "./lifetime.ts";

/** MetaMask looks for a new block every 20 s. Here it never does, so that a page cannot pass a test by waiting. */
const POLL_MS = 3_600_000;

/** An EIP-1193 provider in front of the node at `url`. Its "latest" begins as the block that the node has now. */
export async function startMetaMask(url) {
  const headers = { "content-type": "application/json" };
  const request = async (call) =>
    (await requestJson(url, { method: "POST", headers, body: JSON.stringify(call) })).body;
  const node = middleware.createFetchMiddleware({ rpcService: { request } });
  const provider = providerFromMiddlewareV2(node);

  const blockTracker = new PollingBlockTracker({ provider, pollingInterval: POLL_MS, keepEventLoopActive: false });
  // It runs for as long as anyone listens.
  await new Promise((resolve) => blockTracker.on("latest", resolve));
  afterTest(() => blockTracker.destroy());

  const engine = JsonRpcEngineV2.create({
    middleware: [
      middleware.createBlockCacheMiddleware({ blockTracker }),
      middleware.createInflightCacheMiddleware(),
      middleware.createBlockRefMiddleware({ blockTracker, provider }),
      middleware.createRetryOnEmptyMiddleware({ blockTracker, provider }),
      middleware.createBlockTrackerInspectorMiddleware({ blockTracker }),
      node,
    ],
  });
  return new InternalProvider({ engine });
}
