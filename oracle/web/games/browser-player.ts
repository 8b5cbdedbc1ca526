// The player's client on a browser wallet, which is both its account and its connection to the chain.
import { custom, type Hex, toHex } from "viem";
import { signTypedData } from "viem/actions";
import { createPlayer, type Player } from "../../client/player/player.ts";
import type { PlayerWallet } from "../../client/player/wallet.ts";
import { clientOf } from "../../rpc/connection.ts";
import { type Site, titleOf } from "../site.ts";
import { type Connection, connectTo, isDeclined, type Wallet } from "../wallets.ts";

const POLL_MS = 500;

export function browserPlayer(site: Site, { wallet, account }: Connection & { wallet: Wallet }): Player {
  const { network, chainId, escrow, referees } = site;
  const { provider } = wallet;
  const client = clientOf(network, custom(provider));

  async function send(call: { to: Hex; data: Hex }): Promise<Hex> {
    // The checks were made on one network, and a wallet can be switched at any moment.
    if ((await connectTo(wallet, "eth_accounts")).chainId !== chainId)
      throw new Error(`Your wallet is no longer on ${titleOf(network)}.`);
    const hash = await provider
      .request({ method: "eth_sendTransaction", params: [{ ...call, from: account, chainId: toHex(chainId) }] })
      .catch((error: unknown) => {
        throw isDeclined(error) ? new Error("You declined in your wallet, so that transaction was not sent.") : error;
      });

    let dropped = false;
    const { status, transactionHash } = await client.waitForTransactionReceipt({
      hash,
      pollingInterval: POLL_MS,
      onReplaced: ({ reason }) => (dropped = reason !== "repriced"),
    });
    if (dropped) throw new Error(`Your wallet replaced transaction ${hash} with another.`);
    if (status !== "success") throw new Error(`Transaction ${transactionHash} was mined, but reverted.`);
    return transactionHash;
  }

  const playerWallet: PlayerWallet = {
    address: account,
    signTypedData: (typedData) => signTypedData(client, { ...typedData, account }),
    send,
  };
  return createPlayer({
    // A wallet has one node, so there is none to fail over to.
    chain: { network, client, failOver: () => undefined },
    escrow,
    referees: referees.length > 0 ? referees : undefined,
    account: playerWallet,
  });
}
