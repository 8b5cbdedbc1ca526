// A wallet as the page's own connection to the chain. The lists of games need none, and so are spared viem's client.
import { clientOf, transportOf } from "../../rpc/client.ts";
import type { Chain } from "../../rpc/connection.ts";
import { type Connection, readerOf } from "./connection.ts";
import { withFreshBlocks } from "./reading.ts";

/** One for each connection, since a chain remembers the newest block that it has been shown. */
const chains = new WeakMap<Connection, Chain>();

function chainThrough({ wallet, network }: Connection): Chain {
  const client = clientOf(network, transportOf(withFreshBlocks(readerOf(wallet), network)));
  // A wallet has one node, so there is none to fail over to.
  return { network, client, failOver: () => undefined };
}

/** For reading only. It is the escrow's chain where the connection's `chainId` says so. */
export function chainOf(connection: Connection): Chain {
  const chain = chains.get(connection) ?? chainThrough(connection);
  chains.set(connection, chain);
  return chain;
}
