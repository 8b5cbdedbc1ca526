// The player's client on a browser wallet, which is both its account and its connection to the chain.
import { type Hex, toHex } from "viem";
import { createPlayer, type Player } from "../../client/player/player.ts";
import { chainErrorOf } from "../../rpc/errors.ts";
import { titleOfNetwork } from "../../rpc/networks.ts";
import type { Site } from "../site.ts";
import { chainOf } from "./chain.ts";
import type { Connection } from "./connection.ts";
import { hasCode } from "./errors.ts";
import type { Errand } from "./prompt.tsx";
import { signerOf } from "./sign.ts";

const POLL_MS = 500;

interface Transaction {
  to: Hex;
  data: Hex;
}

/** For a player that only checks, and so never asks its wallet for anything. */
const NO_ERRAND: Errand = { ask: (request) => request(), signal: AbortSignal.abort() };

export function browserPlayer(site: Site, connection: Connection, errand = NO_ERRAND): Player {
  const { network, chainId, escrow, referees } = site;
  const { wallet, account } = connection;
  const chain = chainOf(connection);

  /** Throws, in words, where the escrow or USDC would refuse the call now. A game can move on between two prompts. */
  async function requireAccepted(transaction: Transaction): Promise<void> {
    const refusal = await chain.client.call({ ...transaction, account }).then(() => undefined, chainErrorOf);
    if (refusal?.fault === "reverted") throw refusal;
  }

  async function submit(transaction: Transaction): Promise<Hex> {
    const params = { ...transaction, from: account, chainId: toHex(chainId) };
    try {
      return await errand.ask(() => wallet.provider.request({ method: "eth_sendTransaction", params: [params] }));
    } catch (error) {
      if (hasCode(error, "declined") || hasCode(error, "alreadyAsked")) throw error;
      await requireAccepted(transaction);
      throw error;
    }
  }

  async function send(transaction: Transaction): Promise<Hex> {
    // The checks were made on one network, and a wallet can be switched at any moment.
    if ((await chain.client.getChainId()) !== chainId)
      throw new Error(`Your wallet is no longer on ${titleOfNetwork(network)}.`);
    await requireAccepted(transaction);
    const hash = await submit(transaction);

    let isDropped = false;
    const { status, transactionHash } = await chain.client.waitForTransactionReceipt({
      hash,
      pollingInterval: POLL_MS,
      onReplaced: ({ reason }) => (isDropped = reason !== "repriced"),
    });
    if (isDropped) throw new Error(`Your wallet replaced transaction ${hash} with another.`);
    if (status === "success") return transactionHash;
    await requireAccepted(transaction);
    throw new Error(`Transaction ${transactionHash} was mined, but failed. It moved no USDC.`);
  }

  return createPlayer({
    chain,
    escrow,
    oracle: site.patiently,
    referees: referees.length > 0 ? referees : undefined,
    account: { address: account, ...signerOf(connection, errand), send },
  });
}
